-- Friendship changes
-- Who has lately added and removed whom, by the day on which a new reading of the list showed it.
-- Bars: changes
-- Method: Each site's latest 100 rows, each with up to 10 names of a kind. The view friendship_changes has all.
SELECT user, count() AS changes, toDate(time) AS day,
  arrayStringConcat(groupArraySortedIf(10)(friend, change = 'added'), ', ') AS added,
  arrayStringConcat(groupArraySortedIf(10)(friend, change = 'removed'), ', ') AS removed,
  site
FROM (
  SELECT site, time, change, if(user_handle = '', user, user_handle) AS user,
    if(friend_handle = '', friend, friend_handle) AS friend
  FROM friendship_changes
)
GROUP BY site, user, day
ORDER BY day DESC, changes DESC, user, site
LIMIT 100 BY site
