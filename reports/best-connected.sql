-- Best-connected users
-- The users of each site with the longest friend lists.
-- Bars: friends
SELECT user, count() AS friends, site
FROM friendships
GROUP BY site, user
ORDER BY friends DESC, user, site
LIMIT 15 BY site
