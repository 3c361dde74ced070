-- Best-connected users
-- The users of each site with the longest friend lists.
-- Bars: friends
SELECT if(handle = '', name, handle) AS user, friends, site
FROM (SELECT site, name, fields['handle'] AS handle FROM users WHERE handle != '') AS handles
RIGHT JOIN (
  SELECT site, user AS name, count() AS friends FROM friendships
  GROUP BY site, name ORDER BY friends DESC, name, site LIMIT 15 BY site
) AS longest USING (site, name)
ORDER BY friends DESC, user, site
