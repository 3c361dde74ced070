-- Components
-- The largest groups in which a chain of friends leads from everyone to everyone, each named by its most listed user.
-- Bars: users
-- Method: These are the strongly connected components: with directions ignored, a root's crawl is one. A user whose
-- list is unread stands alone. Weir computes them outside SQL, and shows each site's largest 15.
SELECT row.user AS user, row.users AS users, 100 * users / row.users_of_site AS percent,
  row.components AS components_of_site, row.site AS site
FROM system.one ARRAY JOIN JSONExtract(
  {rows:String}, 'Array(Tuple(site String, user String, users UInt32, users_of_site UInt32, components UInt32))'
) AS row
ORDER BY row.users_of_site DESC, site, users DESC, user
