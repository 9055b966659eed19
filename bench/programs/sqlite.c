/* Runs schema changes, writes, queries and mistakes against an in-memory SQLite database. */
#include "sqlite3.h"

#include "driver.h"

enum { ROWS = 14000 };

static const char schema[] =
    "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA auto_vacuum = INCREMENTAL;"
    "CREATE TABLE shop(id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, region INT CHECK (region >= 0));"
    "CREATE TABLE sale(id INTEGER PRIMARY KEY, shop INT REFERENCES shop ON DELETE CASCADE, price REAL, day INT,"
    "  note TEXT, tax AS (price * 0.2));"
    "CREATE TABLE tally(key TEXT PRIMARY KEY, n INT) WITHOUT ROWID;"
    "CREATE TABLE audit(id INTEGER PRIMARY KEY AUTOINCREMENT, what TEXT) STRICT;"
    "CREATE INDEX sale_shop ON sale(shop, day); CREATE INDEX sale_dear ON sale(round(price)) WHERE price > 500;"
    "CREATE VIEW takings AS SELECT shop, sum(price) total, count(*) n FROM sale GROUP BY shop;"
    "CREATE TRIGGER repriced AFTER UPDATE OF price ON sale WHEN new.id % 7 = 0 BEGIN"
    "  INSERT INTO audit(what) VALUES (printf('%d: %.2f to %.2f', old.id, old.price, new.price)); END;"
    "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 100)"
    "  INSERT INTO shop SELECT i, 'Shop ' || hex(i * 37), i % 9 FROM n;";

static const char *const work[] = {
    "ANALYZE",
    "SELECT region, count(*), avg(price), min(note), max(day) FROM shop JOIN sale ON sale.shop = shop.id GROUP BY 1",
    "SELECT name, total FROM shop LEFT JOIN takings ON shop = id WHERE n > 140 ORDER BY total DESC LIMIT 20 OFFSET 2",
    "SELECT a.id, b.id FROM shop a FULL JOIN shop b ON a.id = b.region * 20 ORDER BY 1, 2",
    "SELECT id, rank() OVER w, sum(day) OVER (w ROWS 3 PRECEDING), lag(price) OVER w FROM sale WHERE shop < 25"
    "  WINDOW w AS (PARTITION BY shop ORDER BY day, id)",
    "SELECT day FROM sale WHERE shop = 3 UNION SELECT day FROM sale WHERE shop = 4 EXCEPT SELECT id FROM shop",
    "SELECT count(DISTINCT day), count(*) FILTER (WHERE note GLOB '*p[a-h]i*') FROM sale WHERE note LIKE '%e%o_ %'",
    "SELECT id FROM sale WHERE shop IN (SELECT id FROM shop WHERE region = 2) AND day BETWEEN 5 AND 90 OR id < 9",
    "SELECT name FROM shop s WHERE EXISTS (SELECT 1 FROM sale WHERE shop = s.id AND price > 990) ORDER BY name",
    "SELECT upper(substr(note, 2, 9)), replace(note, 'e', 'EE'), instr(note, 'phi'), quote(trim(note)),"
    "  CASE day % 3 WHEN 0 THEN CAST(price AS TEXT) WHEN 1 THEN nullif(shop, 5) ELSE -tax END FROM sale LIMIT 900",
    "SELECT date('2001-01-01', day || ' days', 'start of month'), strftime('%j %H:%M %w', day * 99999, 'unixepoch')"
    "  FROM sale LIMIT 700",
    "SELECT json_group_array(json_set(json_object('id', id, 'name', name), '$.tags', json_array(region, 1.5)))"
    "  FROM shop",
    "SELECT fullkey, atom FROM json_tree((SELECT jsonb_group_object(name, json_array(id, null)) FROM shop))",
    "WITH RECURSIVE c(n, k) AS (SELECT id, 0 FROM shop UNION ALL"
    "  SELECT iif(n & 1, 3 * n + 1, n >> 1), k + 1 FROM c WHERE n > 1) SELECT max(n), group_concat(k) FROM c",
    "INSERT INTO tally SELECT substr(note, 1, 8), 1 FROM sale WHERE true ON CONFLICT DO UPDATE SET n = n + 1",
    "UPDATE sale SET price = price * 1.1, note = note || note WHERE day % 4 = 0",
    "BEGIN; SAVEPOINT s; DELETE FROM sale WHERE day < 100; ROLLBACK TO s; DELETE FROM shop WHERE region = 4; COMMIT",
    "UPDATE shop SET region = n % 5 FROM takings WHERE shop = id RETURNING id, region",
    "ALTER TABLE sale ADD COLUMN paid INT DEFAULT 1; ALTER TABLE sale RENAME COLUMN note TO remark",
    "INSERT INTO audit(what) VALUES (hex(zeroblob(30000))); SELECT * FROM audit; SELECT * FROM tally WHERE n > 3",
    "DROP INDEX sale_dear; REINDEX; PRAGMA incremental_vacuum; VACUUM; PRAGMA integrity_check",
    "PRAGMA table_xinfo(sale); SELECT sql FROM sqlite_schema ORDER BY name",
};

static const char *const mistakes[] = {
    "SELECT FROM",
    "SELECT missing FROM shop",
    "SELECT abs(-9223372036854775807 - 1)",
    "INSERT INTO shop VALUES (500, 'new', -1)",
    "INSERT INTO shop SELECT * FROM shop",
    "INSERT INTO sale(shop) VALUES (9999)",
};

static int mix_row(void *unused, int columns, char **values, char **names) {
  for (int i = 0; i < columns; i++) mix_bytes(values[i], values[i] ? strlen(values[i]) : 0);
  return 0;
}

static void run(sqlite3 *db, const char *sql) {
  if (sqlite3_exec(db, sql, mix_row, NULL, NULL) == SQLITE_OK) return;
  fprintf(stderr, "%s: %s\n", sql, sqlite3_errmsg(db));
  exit(1);
}

static void insert_sales(sqlite3 *db) {
  static unsigned char text[1 << 14];
  fill_sample(text, sizeof text);
  for (size_t i = 0; i < sizeof text; i++) text[i] = text[i] < 32 || text[i] > 126 ? '.' : text[i];
  sqlite3_stmt *insert;
  REQUIRE(sqlite3_prepare_v2(db, "INSERT INTO sale VALUES (NULL, ?, ?, ?, ?)", -1, &insert, NULL) == SQLITE_OK);
  run(db, "BEGIN");
  for (int row = 0; row < ROWS; row++) {
    sqlite3_bind_int(insert, 1, 1 + next_random() % 100);
    sqlite3_bind_double(insert, 2, next_random() % 100000 / 100.0);
    sqlite3_bind_int(insert, 3, next_random() % 365);
    sqlite3_bind_text(insert, 4, (char *)text + next_random() % 16000, 10 + row % 50, SQLITE_STATIC);
    REQUIRE(sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK);
  }
  run(db, "COMMIT");
  sqlite3_finalize(insert);
}

int main(void) {
  sqlite3 *db;
  REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK);
  sqlite3_test_control(SQLITE_TESTCTRL_PRNG_SEED, 1, NULL);
  run(db, schema);
  insert_sales(db);
  for (size_t i = 0; i < sizeof work / sizeof *work; i++) run(db, work[i]);
  for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
    REQUIRE(sqlite3_exec(db, mistakes[i], NULL, NULL, NULL) != SQLITE_OK);
    mix_bytes(sqlite3_errmsg(db), strlen(sqlite3_errmsg(db)));
  }
  REQUIRE(sqlite3_close(db) == SQLITE_OK);
  return print_checksum();
}
