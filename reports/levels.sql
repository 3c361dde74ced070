-- Levels
-- Users by the number of friendships between them and the root, over every crawled site.
-- Columns: users
SELECT level, count() AS users
FROM users
GROUP BY level
ORDER BY level
