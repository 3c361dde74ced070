-- PageRank
-- The users that well-listed users list, by their rank as a multiple of the site's average.
-- Bars: times_average
-- Method: Damping is 0.85, and a user who lists nobody, or whose list is unread, passes their rank to all. Weir
-- computes the ranks outside SQL, and shows each site's highest 15.
SELECT row.user AS user, round(pagerank * row.users_of_site, 2) AS times_average, row.rank AS pagerank,
  row.listed_by AS listed_by, row.site AS site
FROM system.one ARRAY JOIN JSONExtract(
  {rows:String}, 'Array(Tuple(site String, user String, rank Float64, users_of_site UInt32, listed_by UInt32))'
) AS row
ORDER BY row.users_of_site DESC, site, pagerank DESC, user
