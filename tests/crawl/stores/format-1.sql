-- A crawl store of one synthetic recipe, dumped from SQLite.
BEGIN TRANSACTION;
CREATE TABLE crawl_format (
	version INTEGER NOT NULL,
	PRIMARY KEY (version)
);
INSERT INTO "crawl_format" VALUES(1);
CREATE TABLE crawl_links (
	page_id INTEGER NOT NULL,
	position INTEGER NOT NULL,
	url TEXT NOT NULL,
	stage VARCHAR(64) NOT NULL,
	version TEXT,
	context TEXT NOT NULL,
	PRIMARY KEY (page_id, position)
);
INSERT INTO "crawl_links" VALUES(1,0,'https://example.com/oats','recipes','2024-01-01','{}');
CREATE TABLE crawl_locks (
	name VARCHAR(64) NOT NULL,
	PRIMARY KEY (name)
);
CREATE TABLE crawl_pages (
	id INTEGER NOT NULL,
	digest VARCHAR(64) NOT NULL,
	crawl VARCHAR(64) NOT NULL,
	url TEXT NOT NULL,
	stage VARCHAR(64) NOT NULL,
	context TEXT NOT NULL,
	round INTEGER NOT NULL,
	state VARCHAR(16) NOT NULL,
	status VARCHAR(200),
	tries INTEGER NOT NULL,
	listed_version TEXT,
	stored_version TEXT,
	etag TEXT,
	last_modified TEXT,
	read_at DOUBLE,
	yielded INTEGER NOT NULL,
	oddities TEXT,
	memo TEXT,
	PRIMARY KEY (id),
	UNIQUE (digest)
);
INSERT INTO "crawl_pages" VALUES(1,'a29c74a85e9330d4dce2e72249b8f89d500ee12f4a51e1d0cf21ff9c9a617c68','bdd096a681beed358ea4ed3065ce8dd3a9ffb57146c4c864e142c41ced7a7420','https://example.com/sitemap.xml','indexes','{}',1,'fetched',NULL,0,NULL,NULL,NULL,NULL,1.79891489304694747919e+09,1,NULL,NULL);
INSERT INTO "crawl_pages" VALUES(2,'ea4e3c56ff8cefe8bbb2e3b82862cb4e142a73caf9b871cbcc059510aca49faf','bdd096a681beed358ea4ed3065ce8dd3a9ffb57146c4c864e142c41ced7a7420','https://example.com/oats','recipes','{}',1,'fetched',NULL,0,'2024-01-01','2024-01-01',NULL,NULL,1.79891489372457695009e+09,2,NULL,NULL);
CREATE TABLE crawl_rows (
	page_id INTEGER NOT NULL,
	position INTEGER NOT NULL,
	table_name VARCHAR(64) NOT NULL,
	row_key TEXT NOT NULL,
	row_rank INTEGER NOT NULL,
	data TEXT NOT NULL,
	PRIMARY KEY (page_id, position)
);
INSERT INTO "crawl_rows" VALUES(2,0,'recipes','"https://example.com/oats"',0,'{"recipe_id":"https://example.com/oats","name":"Oat rounds","url":"https://example.com/oats","minutes":null,"submitted":null,"author_id":null,"n_steps":null,"n_ingredients":1,"calories":null,"total_fat_pdv":null,"sugar_pdv":null,"sodium_pdv":null,"protein_pdv":null,"saturated_fat_pdv":null,"carbohydrates_pdv":null,"tags":[],"ingredients":["90 g oats"],"steps":[],"directions":null,"description":null,"rating":null}');
INSERT INTO "crawl_rows" VALUES(2,1,'reviews','"https://example.com/oats\tu1"',0,'{"recipe_id":"https://example.com/oats","rating":4.0,"user_id":"u1","date":null,"text":null}');
CREATE TABLE crawls (
	crawl VARCHAR(64) NOT NULL,
	round INTEGER NOT NULL,
	stages TEXT,
	outcome VARCHAR(16),
	good_at DOUBLE NOT NULL,
	not_before DOUBLE NOT NULL,
	PRIMARY KEY (crawl)
);
INSERT INTO "crawls" VALUES('bdd096a681beed358ea4ed3065ce8dd3a9ffb57146c4c864e142c41ced7a7420',1,'indexes,recipes','good',1.79891489373659253119e+09,0.0);
CREATE INDEX crawl_pages_queue ON crawl_pages (crawl, round, state, tries, id);
COMMIT;
