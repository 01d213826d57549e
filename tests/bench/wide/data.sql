-- The wide set's files. Each is the rows of its query, in the format of its ending. `$rows` is the size of the run.
-- They are unlike the tuned files on purpose: long text keys, skew, NULLs, quotes and accents.

CREATE MACRO chance(n, salt) AS (hash(n, salt) % 1000000) / 1e6;
CREATE MACRO upto(n, salt, most) AS 1 + (hash(n, salt) % most::UBIGINT)::INT;
-- A tenth of the values take more than half of the rows.
CREATE MACRO skewed(n, salt, most) AS 1 + floor(pow(chance(n, salt), 4) * most)::INT;
CREATE MACRO one_of(n, salt, choices) AS choices[upto(n, salt, len(choices))];
CREATE MACRO customer_key(n) AS 'customer/eu-west/' || left(md5(n::TEXT), 12) || '/' || n;
CREATE MACRO word(n, salt) AS one_of(n, salt, ['urgent', 'gift', 'Café', 'fragile', 'back door', 'Zürich', 'late', 'bulk', 'O''Neil', 'repeat']);
CREATE MACRO order_of(n) AS {
  ID: n,
  CUSTOMER: customer_key(skewed(n, 1, $rows // 9)),
  PRODUCT: skewed(n, 2, $rows // 50),
  STATUS: ['shipped', 'open', 'returned', 'cancelled', 'on hold'][skewed(n, 3, 5)],
  ORDERED: DATE '2019-01-01' + upto(n, 4, 2000),
  SHIPPED: if(chance(n, 5) < 0.8, TIMESTAMP '2019-01-03' + to_days(upto(n, 4, 2000)) + to_seconds(upto(n, 6, 900000)), NULL),
  QTY: skewed(n, 7, 40),
  PRICE: (upto(n, 8, 500000) / 100)::DECIMAL(7, 2),
  DISCOUNT: if(chance(n, 9) < 0.3, (upto(n, 10, 40) / 100)::DECIMAL(3, 2), NULL),
  NOTE: CASE upto(n, 11, 5)
    WHEN 1 THEN word(n, 12) || ', ' || word(n, 13) || ', ref AB-' || upto(n, 14, 99999)
    WHEN 2 THEN 'said "' || word(n, 12) || '" on ' || upto(n, 14, 28) || ' May'
    WHEN 3 THEN word(n, 12) || ' ' || word(n, 13)
  END,
  TAGS: array_to_string([word(n, 15), word(n, 16), word(n, 17)][:upto(n, 18, 3)], ';')
};
CREATE MACRO widths() AS [8, 38, 8, 10, 11, 20, 4, 8, 9, 36, 30];
CREATE MACRO lined_up(gap) AS TABLE
SELECT array_to_string([rpad(coalesce(it, ''), widths()[i], ' ') FOR it, i IN cells], gap) FROM (
  SELECT ['ID', 'CUSTOMER', 'PRODUCT', 'STATUS', 'ORDERED', 'SHIPPED', 'QTY', 'PRICE', 'DISCOUNT', 'NOTE', 'TAGS'] AS cells
  UNION ALL SELECT list_value(*COLUMNS(*)) FROM (SELECT COLUMNS(*)::TEXT FROM (SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) ORDER BY hash(n)))
);

-- orders.csv orders.csv.gz orders.jsonl orders.json orders.parquet orders.xlsx orders.zip orders.latin1.csv orders.utf16.csv orders.bars.csv
SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) ORDER BY hash(n);

-- orders.months
-- A folder of CSV for each month.
SELECT *, strftime(ORDERED, '%Y-%m') AS MONTH FROM (SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) ORDER BY hash(n));

-- nested.jsonl
SELECT ID, {key: CUSTOMER, note: NOTE} AS customer, {product: PRODUCT, qty: QTY, price: {list: PRICE, off: DISCOUNT}} AS item, ORDERED
FROM (SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) ORDER BY hash(n));

-- orders.xml
-- A NULL is an empty element.
SELECT '<orders>' UNION ALL (
  SELECT '  <order ID="' || ID || '">' || concat(*COLUMNS(* EXCLUDE ID)) || '</order>'
  FROM (SELECT ID, '<' || alias(COLUMNS(* EXCLUDE ID)) || coalesce('>' || COLUMNS(* EXCLUDE ID) || '</' || alias(COLUMNS(* EXCLUDE ID)), '/') || '>'
    FROM (SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) ORDER BY hash(n)))
) UNION ALL SELECT '</orders>';

-- fixed.txt
FROM lined_up('');

-- ruled.txt
-- As psql prints it.
(FROM lined_up(' | ') LIMIT 1) UNION ALL SELECT array_to_string([repeat('-', it) FOR it IN widths()], '-+-') UNION ALL (FROM lined_up(' | ') OFFSET 1);

-- orders.crlf.csv orders.quoted.csv orders.dmy.csv
SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) ORDER BY hash(n);

-- orders.semicolons.csv
SELECT * REPLACE (replace(PRICE::TEXT, '.', ',') AS PRICE, replace(DISCOUNT::TEXT, '.', ',') AS DISCOUNT)
FROM (SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) ORDER BY hash(n));

-- orders.surprise.csv
-- Near the end, one quantity is not whole.
SELECT * REPLACE (if(row_number() OVER () = $rows * 9 // 10, '2.5', QTY::TEXT) AS QTY)
FROM (SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) ORDER BY hash(n));

-- changed.csv
-- The orders a day later: 2% are gone, 2% are new, and 5% have another status.
SELECT * REPLACE (if(ID % 20 = 3, 'refunded', STATUS) AS STATUS)
FROM (SELECT unnest(order_of(n)) FROM range(1, $rows + $rows // 50) t(n) WHERE n % 50 <> 7)
ORDER BY hash(ID, 1);

-- customers.csv
-- Some of the orders' customers are not here.
SELECT customer_key(n) AS CUSTOMER,
  one_of(n, 1, ['Ann', 'Émile', 'Bo', 'Chandra', 'Dmitri', 'Eve']) || ' ' || upper(left(md5(n || 'a'), 1)) || substr(md5(n || 'b'), 1, upto(n, 2, 9)) AS NAME,
  if(chance(n, 3) < 0.9, left(md5(n || 'c'), 8) || '@' || one_of(n, 4, ['example.com', 'mail.example.org']), NULL) AS EMAIL,
  ['US', 'DE', 'GB', 'IN', 'FR', 'BR', 'JP', 'NG'][skewed(n, 5, 8)] AS COUNTRY,
  DATE '2010-01-01' + upto(n, 6, 3000) AS SINCE
FROM range(1, $rows // 10 + 1) t(n) ORDER BY hash(n);

-- products.csv
SELECT n AS PRODUCT, word(n, 1) || ' ' || upto(n, 2, 99) || '" box' AS TITLE, 'category ' || skewed(n, 3, 30) AS CATEGORY,
  (upto(n, 4, 90000) / 100)::DECIMAL(7, 2) AS COST
FROM range(1, $rows // 50 + 1) t(n) ORDER BY hash(n);

-- bands.csv
-- Ranges of the orders' IDs, with gaps.
SELECT n * 10 + 1 AS LOW, n * 10 + 9 AS HIGH, 'band ' || n AS BAND FROM range($rows // 10) t(n) ORDER BY hash(n);

-- rates.csv
-- Twenty rates for each product, each valid until the next.
SELECT 1 + n // 20 AS PRODUCT, DATE '2018-12-01' + (n % 20 * 100 + upto(n, 1, 99))::INT AS VALID_FROM,
  (upto(n, 2, 9999) / 1000)::DECIMAL(4, 3) AS RATE
FROM range($rows // 50 * 20) t(n) ORDER BY hash(n);

-- early.csv
-- With late.csv, the orders in two halves, each sorted.
FROM (SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) WHERE chance(n, 20) < 0.5) ORDER BY CUSTOMER, ID;

-- late.csv
FROM (SELECT unnest(order_of(n)) FROM range(1, $rows + 1) t(n) WHERE chance(n, 20) >= 0.5) ORDER BY CUSTOMER, ID;

-- wide.csv
-- A hundred rows, with nearly a column for each hundred rows of the others.
PIVOT (SELECT n // ($rows // 100) AS ID, printf('C%04d', n % ($rows // 100)) AS name, upto(n, 1, 999) AS value FROM range($rows) t(n)
  WHERE n % ($rows // 100) < $rows // 100 - 11)
ON name USING first(value) ORDER BY ID;
