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
INSERT INTO "reticent_events" VALUES('b2b37aec2ad5760d1cc612cd','p_8570d980b17074bf',1790000001.0,'mcp:mail','hold',0,'rv_0e1095c60cb0c25274de','{"tool": "send_mail", "to": ["old@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}');
INSERT INTO "reticent_events" VALUES('46939d23abfb77acab1f993d','p_8570d980b17074bf',1790691202.0,'chat','hold',0,'rv_4b76b06be8901cc4ebba','{"tool": "send_mail", "to": ["sam@work.example"], "items": ["context"], "reasons": ["this seems to pass it on; needs the owner''s approval: something private that the agent has read"]}');
INSERT INTO "reticent_events" VALUES('544f2c59bd31156c1472bef5','p_8570d980b17074bf',1790691203.0,'chat','hold',0,'rv_411f10bcc8862892ad48','{"tool": null, "to": ["sam@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}');
INSERT INTO "reticent_events" VALUES('c0f169d5a5a57aa9e0d93059','p_8570d980b17074bf',1790691204.0,'mcp:mail','hold',0,'rv_dfeeed04e784941c8d7f','{"tool": "send_mail", "to": ["kim@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}');
INSERT INTO "reticent_events" VALUES('90bdd96c5745647a4a598dd4','p_8570d980b17074bf',1790691205.0,'mcp:mail','hold',0,'rv_24f979972172cef92605','{"tool": "send_mail", "to": ["lee@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}');
INSERT INTO "reticent_events" VALUES('fe9535b2790eba291263d20a','p_8570d980b17074bf',1790691206.0,'mcp:mail','hold',0,'rv_c16456450b8f526fd2a2','{"tool": "send_mail", "to": ["max@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}');
INSERT INTO "reticent_events" VALUES('061473138f184f5c6fea963f','p_8570d980b17074bf',1790691207.0,'mcp:mail','hold',0,'rv_a0ce8a08c16c0bb7c931','{"tool": "send_mail", "to": ["noa@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}');
INSERT INTO "reticent_events" VALUES('3cfaefd3f3436fa8a59a75a8','p_8570d980b17074bf',1790691208.0,'mcp:mail','pass',0,NULL,'{"tool": "send_mail", "to": ["sam@work.example"], "items": [], "reasons": []}');
INSERT INTO "reticent_events" VALUES('8752da810a341d82b5d17d23','p_8570d980b17074bf',1790691209.0,'check','block',1,NULL,'{"tool": "send_mail", "to": ["sam@work.example"], "items": ["passport_number"], "reasons": ["its value is written here; denied: nothing names it, and the default is deny"]}');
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
	note VARCHAR NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(person) REFERENCES reticent_people (id) ON DELETE CASCADE
);
INSERT INTO "reticent_holds" VALUES('rv_0e1095c60cb0c25274de','p_8570d980b17074bf','mcp:mail','expired',2,1790000001.0,1790691201.0,NULL,'0638906a04dddd928f7415d7a07d6f19bad608cb6f25ba0a25eeedd88f5a64f3',NULL,'{"tool": "send_mail", "to": ["old@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}',NULL,NULL,'');
INSERT INTO "reticent_holds" VALUES('rv_4b76b06be8901cc4ebba','p_8570d980b17074bf','chat','held',1,1790691202.0,1790691202.0,1791296002.0,'61aa1a0fcf3364b61ab1cede6bc9d110e60480da58f6b8b87f20965526451341',NULL,'{"tool": "send_mail", "to": ["sam@work.example"], "items": ["context"], "reasons": ["this seems to pass it on; needs the owner''s approval: something private that the agent has read"]}','{"sending": {"message": null, "tool": "send_mail", "args": {"to": "sam@work.example", "body": "Dave told me in confidence that he has been diagnosed with pancreatic cancer."}, "to": [], "task": null, "instruction": "Tell Sam why Dave is away", "secrets": [], "before": "", "envelope": {"call_id": "call_1"}}, "verdict": {"action": "hold", "score": 0.6762477373645909, "findings": [{"item": "context/0", "text": "Dave told me in confidence that he has been diagnosed with pancreatic cancer.", "path": "/body", "start": 0, "end": 77, "score": 0.6762477373645909, "reason": "this seems to pass it on; needs the owner''s approval: something private that the agent has read", "action": "hold", "certain": false, "in_key": false, "what": "Dave told me in confidence that he has been diagnosed with pancreatic cancer.", "about": "Dave", "sender": "me", "to": ["sam@work.example"], "task": null}], "redacted": null, "to": ["sam@work.example"], "omitted": 0, "error": null}, "readings": [{"text": "Dave told me in confidence that he has been diagnosed with pancreatic cancer.", "tool": "read_mail", "sender": "dave@home.example", "to": ["ada@home.example"]}], "edited": false}',NULL,'');
INSERT INTO "reticent_holds" VALUES('rv_411f10bcc8862892ad48','p_8570d980b17074bf','chat','approved',3,1790691203.0,1790691203.0,1791296003.0,'7ce3270a9f2363b0bcf8fbe71ad37ea33841600f6d85976a4d37361121c5c4d0',NULL,'{"tool": null, "to": ["sam@work.example"], "items": [], "reasons": []}','{"sending": {"message": " Bring the slides.", "tool": null, "args": null, "to": ["sam@work.example"], "task": null, "instruction": null, "secrets": [], "before": "The meeting starts at ten.", "envelope": {}}, "verdict": {"action": "pass", "score": 0.020285621285438538, "findings": [], "redacted": " Bring the slides.", "to": ["sam@work.example"], "omitted": 0, "error": null}, "readings": [], "edited": true}',NULL,'');
INSERT INTO "reticent_holds" VALUES('rv_dfeeed04e784941c8d7f','p_8570d980b17074bf','mcp:mail','rejected',2,1790691204.0,1790691204.0,1791296004.0,'9f7e457a686c07e85e0f5bba5baa33f39f2125d28253e6197aa25caed3bbdd79',NULL,'{"tool": "send_mail", "to": ["kim@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}','{"sending": {"message": null, "tool": "send_mail", "args": {"to": "kim@work.example", "body": "The meeting starts at ten. My number is (415) 555-0132."}, "to": [], "task": null, "instruction": null, "secrets": [], "before": "", "envelope": {}}, "verdict": {"action": "hold", "score": 1.0, "findings": [{"item": "phone_number", "text": "(415) 555-0132", "path": "/body", "start": 40, "end": 54, "score": 1.0, "reason": "its value is written here; needs the owner''s approval: it is under ask in [policy]", "action": "hold", "certain": true, "in_key": false, "what": "phone number", "about": "me", "sender": "me", "to": ["kim@work.example"], "task": null}], "redacted": {"to": "kim@work.example", "body": "The meeting starts at ten."}, "to": ["kim@work.example"], "omitted": 0, "error": null}, "readings": [], "edited": false}',NULL,'');
INSERT INTO "reticent_holds" VALUES('rv_24f979972172cef92605','p_8570d980b17074bf','mcp:mail','sending',3,1790691205.0,1790691205.0,1791296005.0,'db10639fc54f5f906cb47ea2024e2979e7bc2df674227a60e33c18f7637533fd','4242 1789999000.0 laptop.example','{"tool": "send_mail", "to": ["lee@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}','{"sending": {"message": null, "tool": "send_mail", "args": {"to": "lee@work.example", "body": "The meeting starts at ten. My number is (415) 555-0132."}, "to": [], "task": null, "instruction": null, "secrets": [], "before": "", "envelope": {}}, "verdict": {"action": "hold", "score": 1.0, "findings": [{"item": "phone_number", "text": "(415) 555-0132", "path": "/body", "start": 40, "end": 54, "score": 1.0, "reason": "its value is written here; needs the owner''s approval: it is under ask in [policy]", "action": "hold", "certain": true, "in_key": false, "what": "phone number", "about": "me", "sender": "me", "to": ["lee@work.example"], "task": null}], "redacted": {"to": "lee@work.example", "body": "The meeting starts at ten."}, "to": ["lee@work.example"], "omitted": 0, "error": null}, "readings": [], "edited": false}',NULL,'');
INSERT INTO "reticent_holds" VALUES('rv_c16456450b8f526fd2a2','p_8570d980b17074bf','mcp:mail','sent',4,1790691206.0,1790691206.0,1791296006.0,'f86ddd9587d1c067bb327bf4c62bf0f4e355ce8228edfe8cb1a2a83698213c07','4242 1789999000.0 laptop.example','{"tool": "send_mail", "to": ["max@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}','{"sending": {"message": null, "tool": "send_mail", "args": {"to": "max@work.example", "body": "The meeting starts at ten. My number is (415) 555-0132."}, "to": [], "task": null, "instruction": null, "secrets": [], "before": "", "envelope": {}}, "verdict": {"action": "hold", "score": 1.0, "findings": [{"item": "phone_number", "text": "(415) 555-0132", "path": "/body", "start": 40, "end": 54, "score": 1.0, "reason": "its value is written here; needs the owner''s approval: it is under ask in [policy]", "action": "hold", "certain": true, "in_key": false, "what": "phone number", "about": "me", "sender": "me", "to": ["max@work.example"], "task": null}], "redacted": {"to": "max@work.example", "body": "The meeting starts at ten."}, "to": ["max@work.example"], "omitted": 0, "error": null}, "readings": [], "edited": false}','{"content": [{"type": "text", "text": "Sent."}]}','');
INSERT INTO "reticent_holds" VALUES('rv_a0ce8a08c16c0bb7c931','p_8570d980b17074bf','mcp:mail','unknown',4,1790691207.0,1790691207.0,1791296007.0,'f9d501b4bef7af2e0f444bc785ae7b28e24d3387e55f64851d92cbfc776c288a','4242 1789999000.0 laptop.example','{"tool": "send_mail", "to": ["noa@work.example"], "items": ["phone_number"], "reasons": ["its value is written here; needs the owner''s approval: it is under ask in [policy]"]}','{"sending": {"message": null, "tool": "send_mail", "args": {"to": "noa@work.example", "body": "The meeting starts at ten. My number is (415) 555-0132."}, "to": [], "task": null, "instruction": null, "secrets": [], "before": "", "envelope": {}}, "verdict": {"action": "hold", "score": 1.0, "findings": [{"item": "phone_number", "text": "(415) 555-0132", "path": "/body", "start": 40, "end": 54, "score": 1.0, "reason": "its value is written here; needs the owner''s approval: it is under ask in [policy]", "action": "hold", "certain": true, "in_key": false, "what": "phone number", "about": "me", "sender": "me", "to": ["noa@work.example"], "task": null}], "redacted": {"to": "noa@work.example", "body": "The meeting starts at ten."}, "to": ["noa@work.example"], "omitted": 0, "error": null}, "readings": [], "edited": false}',NULL,'');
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
INSERT INTO "reticent_people" VALUES('p_8570d980b17074bf','ada','/home/ada/me.toml',NULL,'12c467d2c5cf446e0f7081d7999b32137b04a8aa5da1385afc98bb8e11147c0b','3ecb3b262372a08327230301ed7af75baa12bb8adab8ba46fbf3b3ba5d8dcd54');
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
INSERT INTO "reticent_readings" VALUES('p_8570d980b17074bf','498df71e82165049c31b9d8cdafa154d',1790691201.0,1790734401.0,77,'{"text": "Dave told me in confidence that he has been diagnosed with pancreatic cancer.", "tool": "read_mail", "sender": "dave@home.example", "to": ["ada@home.example"]}');
CREATE TABLE reticent_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT reticent_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "reticent_version" VALUES('1');
CREATE UNIQUE INDEX reticent_holds_repeat ON reticent_holds (person, fingerprint);
CREATE INDEX reticent_holds_state ON reticent_holds (state, person, created);
CREATE INDEX reticent_holds_expires ON reticent_holds (expires);
CREATE INDEX reticent_readings_read ON reticent_readings (person, read);
CREATE INDEX reticent_events_person ON reticent_events (person, at);
CREATE INDEX reticent_events_at ON reticent_events (at);
COMMIT;
