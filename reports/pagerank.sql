-- PageRank
-- The users that well-listed users list, by their rank as a multiple of the site's average.
-- Bars: times_average
-- Method: Damping is 0.85, and a user who lists nobody, or whose list is unread, passes their rank to all. Weir
-- computes the ranks outside SQL, and shows each site's highest 15.
SELECT user, round(pagerank * users_of_site, 2) AS times_average, pagerank, listed_by, site
FROM format(
  JSONCompactEachRow,
  'site String, user String, pagerank Float64, users_of_site UInt32, listed_by UInt32',
  {rows:String}
)
ORDER BY site, pagerank DESC, user
