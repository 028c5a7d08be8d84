CREATE TABLE products (id INTEGER PRIMARY KEY, slug TEXT, updated_at TEXT, published INTEGER);
CREATE TABLE photos (product_id INTEGER, file TEXT);

INSERT INTO products VALUES
    (1, 'teapot', '2024-03-04 05:06:07', 1),
    (2, 'café-set', '2024-05-06', 1),
    (3, 'milk-jug', NULL, 1),
    (4, 'not-out-yet', '2024-07-08', 0);
INSERT INTO photos VALUES (1, 'teapot-front.jpg'), (1, 'teapot-side.jpg'), (2, 'set.jpg');
