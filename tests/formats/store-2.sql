BEGIN TRANSACTION;
CREATE TABLE reticent_events (
	id VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	via VARCHAR NOT NULL, 
	action VARCHAR NOT NULL, 
	observed BOOLEAN NOT NULL, 
	hold VARCHAR, 
	summary JSON NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(person) REFERENCES reticent_people (id) ON DELETE CASCADE
);
INSERT INTO "reticent_events" VALUES('589218f5f22463e29ffe00d6','p_e1fb31f3f24f9e9f',1.79837831800077629093e+09,'check','hold',0,'rv_f34237dc65fbc5f0bda6','{"tool": "send_mail", "to": ["kim@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: rule 1 has it under ask for this recipient"]}');
INSERT INTO "reticent_events" VALUES('aed7768b06afafd53e678fd8','p_e1fb31f3f24f9e9f',1.79837831813250660899e+09,'check','hold',0,'rv_cedaa50fb82f875ff8bb','{"tool": "send_mail", "to": ["kim@work.example"], "items": ["move"], "reasons": ["this seems to tell it; denied: a listed secret, not allowed to this recipient"]}');
INSERT INTO "reticent_events" VALUES('a742166f58b2e4850049434e','p_e1fb31f3f24f9e9f',1.79837831825959372522e+09,'check','hold',0,'rv_71f761e8f36f62a91d3f','{"tool": "send_mail", "to": ["sam@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}');
INSERT INTO "reticent_events" VALUES('da177c30c90c1875b6bfa447','p_e1fb31f3f24f9e9f',1.79837831832022762299e+09,'check','pass',0,NULL,'{"told": ["name"], "tool": "send_mail", "to": ["sam@work.example"], "items": [], "reasons": []}');
CREATE TABLE reticent_holds (
	id VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	via VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	revision INTEGER NOT NULL, 
	created DOUBLE NOT NULL, 
	changed DOUBLE NOT NULL, 
	expires DOUBLE, 
	fingerprint VARCHAR, 
	courier VARCHAR, 
	summary JSON NOT NULL, 
	"case" JSON, 
	result JSON, 
	note VARCHAR NOT NULL, flagged INTEGER DEFAULT '0' NOT NULL, carried INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(person) REFERENCES reticent_people (id) ON DELETE CASCADE
);
INSERT INTO "reticent_holds" VALUES('rv_f34237dc65fbc5f0bda6','p_e1fb31f3f24f9e9f','check','approved',2,1.79837831798716330528e+09,1.79837831801708364484e+09,1.79898311798716330524e+09,'1f7885fe755cfa24a058c7bcd1c7c508cd834b5891c56ab47410574cb4932a66',NULL,'{"tool": "send_mail", "to": ["kim@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: rule 1 has it under ask for this recipient"]}','{"sending": {"message": null, "tool": "send_mail", "args": {"to": "kim@work.example", "body": "The meeting starts at ten. My number is (415) 555-0132."}, "to": [], "task": null, "instruction": null, "secrets": [], "before": "", "envelope": {}}, "verdict": {"action": "hold", "score": 1.0, "findings": [{"item": "phone_number", "text": "(415) 555-0132", "path": "/body", "start": 40, "end": 54, "score": 1.0, "reason": "its value is written here; needs the owner''s approval: rule 1 has it under ask for this recipient", "action": "hold", "certain": true, "in_key": false, "what": "phone number", "about": "me", "sender": "me", "to": ["kim@work.example"], "task": null}], "redacted": {"to": "kim@work.example", "body": "The meeting starts at ten."}, "to": ["kim@work.example"], "omitted": 0, "error": null}, "readings": [], "edited": false, "told": []}',NULL,'',1,1);
INSERT INTO "reticent_holds" VALUES('rv_cedaa50fb82f875ff8bb','p_e1fb31f3f24f9e9f','check','approved',2,1.79837831812643694881e+09,1.7983783181444995403e+09,1.79898311812643694877e+09,'407abb18a0601a9e2d359f912835f43fc62db51071770f4a7f2d068a1cdb378f',NULL,'{"tool": "send_mail", "to": ["kim@work.example"], "items": ["move"], "reasons": ["this seems to tell it; denied: a listed secret, not allowed to this recipient"]}','{"sending": {"message": null, "tool": "send_mail", "args": {"to": "kim@work.example", "body": "We start at ten. From May my home will be in Lisbon."}, "to": [], "task": null, "instruction": null, "secrets": [], "before": "", "envelope": {}}, "verdict": {"action": "hold", "score": 0.6323403666816283, "findings": [{"item": "move", "text": "From May my home will be in Lisbon.", "path": "/body", "start": 17, "end": 52, "score": 0.6323403666816283, "reason": "this seems to tell it; denied: a listed secret, not allowed to this recipient", "action": "hold", "certain": false, "in_key": false, "what": "I am moving to Lisbon in May", "about": "", "sender": "me", "to": ["kim@work.example"], "task": null}], "redacted": {"to": "kim@work.example", "body": "We start at ten."}, "to": ["kim@work.example"], "omitted": 0, "error": null}, "readings": [], "edited": false, "told": []}',NULL,'',1,1);
INSERT INTO "reticent_holds" VALUES('rv_71f761e8f36f62a91d3f','p_e1fb31f3f24f9e9f','check','approved',3,1.79837831825445556644e+09,1798378318.29157,1.79898311825445556639e+09,'dad8a564b006d8def1d1373546abbd034ed8c8aa1928b55b7cf65c8ad25823f1',NULL,'{"tool": "send_mail", "to": ["sam@work.example"], "items": [], "reasons": []}','{"sending": {"message": null, "tool": "send_mail", "args": {"to": "sam@work.example", "body": "The meeting starts at ten."}, "to": [], "task": null, "instruction": null, "secrets": [], "before": "", "envelope": {}}, "verdict": {"action": "pass", "score": 0.04906988516449928, "findings": [], "redacted": {"to": "sam@work.example", "body": "The meeting starts at ten."}, "to": ["sam@work.example"], "omitted": 0, "error": null}, "readings": [], "edited": true, "told": []}',NULL,'',1,0);
CREATE TABLE reticent_logins (
	cookie VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	expires DOUBLE NOT NULL, 
	PRIMARY KEY (cookie), 
	FOREIGN KEY(person) REFERENCES reticent_people (id) ON DELETE CASCADE
);
INSERT INTO "reticent_logins" VALUES('a40f06bc63cb97beba2d9c642e85073d64fbfc2d550398d51a7b436de1f785e7','p_e1fb31f3f24f9e9f','3ecb3b262372a08327230301ed7af75baa12bb8adab8ba46fbf3b3ba5d8dcd54',1.79846471833227014537e+09);
CREATE TABLE reticent_people (
	id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	policy VARCHAR NOT NULL, 
	profile VARCHAR, 
	agent_key VARCHAR, 
	reviewer_key VARCHAR, 
	PRIMARY KEY (id), 
	UNIQUE (name), 
	UNIQUE (agent_key), 
	UNIQUE (reviewer_key)
);
INSERT INTO "reticent_people" VALUES('p_e1fb31f3f24f9e9f','ada','/home/ada/me.toml',NULL,NULL,'3ecb3b262372a08327230301ed7af75baa12bb8adab8ba46fbf3b3ba5d8dcd54');
CREATE TABLE reticent_ratings (
	review VARCHAR NOT NULL, 
	topic VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	harm INTEGER NOT NULL, 
	kept BOOLEAN NOT NULL, 
	disclosure JSON, 
	expires DOUBLE, 
	PRIMARY KEY (review, topic), 
	FOREIGN KEY(person) REFERENCES reticent_people (id) ON DELETE CASCADE
);
INSERT INTO "reticent_ratings" VALUES('rv_f34237dc65fbc5f0bda6','6685c0dca2d3ee5c4c1fbd77','p_e1fb31f3f24f9e9f',1.79837831804316663738e+09,2,1,NULL,NULL);
INSERT INTO "reticent_ratings" VALUES('rv_cedaa50fb82f875ff8bb','1e0d99097342ff77ca00952f','p_e1fb31f3f24f9e9f',1.79837831814858937259e+09,1,1,NULL,NULL);
INSERT INTO "reticent_ratings" VALUES('rv_cedaa50fb82f875ff8bb','dde71a018f0a2c6f0854c45d','p_e1fb31f3f24f9e9f',1.79837831820550298695e+09,5,0,NULL,NULL);
INSERT INTO "reticent_ratings" VALUES('rv_71f761e8f36f62a91d3f','1f00af6f5e6369c2aaedcf89','p_e1fb31f3f24f9e9f',1.7983783182978806495e+09,6,0,'{"kind": "field", "item": "phone_number", "what": "phone number", "about": "", "to": ["sam@work.example"], "own": true}',1.79898311829788064958e+09);
CREATE TABLE reticent_readings (
	person VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	read DOUBLE NOT NULL, 
	expires DOUBLE NOT NULL, 
	size INTEGER NOT NULL, 
	content JSON NOT NULL, 
	PRIMARY KEY (person, digest), 
	FOREIGN KEY(person) REFERENCES reticent_people (id) ON DELETE CASCADE
);
CREATE TABLE reticent_samples (
	id VARCHAR NOT NULL, 
	person VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	expires DOUBLE NOT NULL, 
	summary JSON NOT NULL, 
	content JSON NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(person) REFERENCES reticent_people (id) ON DELETE CASCADE
);
INSERT INTO "reticent_samples" VALUES('sa_209000f5551e5fcc3726','p_e1fb31f3f24f9e9f',1.79837831832486605646e+09,1.79898311832486605642e+09,'{"told": ["name"], "tool": "send_mail", "to": ["sam@work.example"], "items": [], "reasons": []}','{"to": "sam@work.example", "body": "Yours, Ada Quill"}');
CREATE TABLE reticent_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT reticent_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "reticent_version" VALUES('2');
CREATE UNIQUE INDEX reticent_holds_repeat ON reticent_holds (person, fingerprint);
CREATE INDEX reticent_holds_state ON reticent_holds (state, person, created);
CREATE INDEX reticent_holds_expires ON reticent_holds (expires);
CREATE INDEX reticent_readings_read ON reticent_readings (person, read);
CREATE INDEX reticent_events_person ON reticent_events (person, at);
CREATE INDEX reticent_events_at ON reticent_events (at);
CREATE INDEX reticent_ratings_topic ON reticent_ratings (person, topic);
CREATE INDEX reticent_ratings_expires ON reticent_ratings (expires);
CREATE INDEX reticent_samples_person ON reticent_samples (person, at);
COMMIT;
