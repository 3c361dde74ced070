-- Levels
-- Users by the number of friendships between them and the nearest root.
-- Columns: users
SELECT level, count() AS users, site
FROM users
GROUP BY site, level
ORDER BY site, level
