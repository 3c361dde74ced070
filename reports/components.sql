-- Components
-- The largest groups in which a chain of friends leads from everyone to everyone, each named by its most listed user.
-- Bars: users
SELECT user, users, round(100 * users / users_of_site, 2) AS percent, components_of_site, site
FROM format(
  JSONCompactEachRow,
  'site String, user String, users UInt32, users_of_site UInt32, components_of_site UInt32',
  {rows:String}
)
ORDER BY site, users DESC, user
