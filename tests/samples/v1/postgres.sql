-- The rows of a session whose writer has died, and of a record.
CREATE TABLE helve_migrations (version int PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now());
INSERT INTO helve_migrations VALUES (1);
INSERT INTO helve_holders VALUES ('aaaaaaaaaaaaaaaaaaaaaaaa', '2020-01-01');
INSERT INTO helve_holds VALUES ('log/s', 'aaaaaaaaaaaaaaaaaaaaaaaa', 7);
INSERT INTO helve_logs VALUES ('s', 71, sha256('ann'));
INSERT INTO helve_pieces VALUES
    ('s', 0, '{"version":2,"id":"s","participant":"ann","created":1}\012'),
    ('s', 55, '{"name":"Soup"}\012');
INSERT INTO helve_records VALUES ('grants/a.json', '{"version":1,"participant":"ann","tool":"pay","allowed":true}', sha256('ann'));
