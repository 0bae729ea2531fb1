-- A history as version 1 wrote it. Every later version must read it, so never edit it.
PRAGMA application_id = 1262962772;
PRAGMA user_version = 1;
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, commit_id TEXT NOT NULL,
  branch TEXT NOT NULL, device TEXT NOT NULL, toolchain TEXT NOT NULL, tag TEXT NOT NULL,
  host TEXT NOT NULL);
CREATE TABLE files (digest TEXT PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs) WITHOUT ROWID;
CREATE TABLE series (
  id INTEGER PRIMARY KEY, case_id TEXT NOT NULL, op TEXT NOT NULL, metric TEXT NOT NULL,
  UNIQUE (case_id, metric));
CREATE TABLE points (
  run INTEGER NOT NULL REFERENCES runs, series INTEGER NOT NULL REFERENCES series,
  value REAL NOT NULL, PRIMARY KEY (run, series)) WITHOUT ROWID;
INSERT INTO runs VALUES (1, 1893542400, 'bbb', 'main', 'sm_90-h100', 'nvcc 13', 'nightly', 'node');
INSERT INTO runs VALUES (2, 1893456000, 'aaa', 'main', 'sm_90-h100', 'nvcc 12', 'nightly', 'node');
INSERT INTO files VALUES ('af3ebd6cb364a1920cbb7209eae4cde5', 1);
INSERT INTO series VALUES (1, 'gemm/a', 'gemm', 'time_ns');
INSERT INTO points VALUES (1, 1, 1500.5), (2, 1, 1000.25);
