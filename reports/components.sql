-- Components
-- The largest groups in which a chain of friends leads from everyone to everyone, each named by its most listed user.
-- Bars: users
-- Method: These are the strongly connected components: with directions ignored, a crawl is always one. A user whose
-- list is unread stands alone. Weir computes them outside SQL, and shows each site's largest 15.
SELECT user, users, round(100 * users / users_of_site, 2) AS percent, components_of_site, site
FROM format(
  JSONCompactEachRow,
  'site String, user String, users UInt32, users_of_site UInt32, components_of_site UInt32',
  {rows:String}
)
ORDER BY site, users DESC, user
