PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE batches (
    id       INTEGER PRIMARY KEY,
    made_at  BIGINT NOT NULL,
    operator TEXT NOT NULL
);
INSERT INTO "batches" VALUES(1,1799069551875673,'tester');
CREATE TABLE blocked_senders (
    correspondent TEXT PRIMARY KEY,
    operator      TEXT NOT NULL,
    made_at       BIGINT NOT NULL
);
CREATE TABLE corrections (
    id        INTEGER PRIMARY KEY,
    content   TEXT NOT NULL,        -- JSON
    operator  TEXT NOT NULL,
    made_at   BIGINT NOT NULL,
    undone_by TEXT,
    undone_at BIGINT
);
INSERT INTO "corrections" VALUES(1,'{"kind":"replace","old":"until it clicks","new":"until it locks"}','tester',1799069552985418,NULL,NULL);
INSERT INTO "corrections" VALUES(2,'{"kind":"write","reply":"We are closed on Monday.","examples":["Are you open on Monday?"],"date":"2027-01-04T13:32:33.051351727Z"}','tester',1799069553066338,NULL,NULL);
CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO "counters" VALUES('format',1);
INSERT INTO "counters" VALUES('revision',17);
INSERT INTO "counters" VALUES('log',8);
INSERT INTO "counters" VALUES('batches',1);
INSERT INTO "counters" VALUES('messages',14);
INSERT INTO "counters" VALUES('pairs',5);
INSERT INTO "counters" VALUES('requests',5);
INSERT INTO "counters" VALUES('decisions',5);
INSERT INTO "counters" VALUES('corrections',2);
INSERT INTO "counters" VALUES('answers_seen',0);
INSERT INTO "counters" VALUES('expired_before',0);
CREATE TABLE decisions (
    id        INTEGER PRIMARY KEY,
    request   BIGINT NOT NULL REFERENCES requests (id),
    operator  TEXT NOT NULL,
    made_at   BIGINT NOT NULL,
    action    TEXT NOT NULL,
    method    TEXT,                 -- of the candidate that was used or flagged
    origin    TEXT,
    shown     TEXT,                 -- the suggestion on screen, as JSON
    body      TEXT NOT NULL,        -- the reply as sent, or the note
    target    TEXT,                 -- the recipients, or whom it was escalated to
    undone_at BIGINT
);
INSERT INTO "decisions" VALUES(1,1,'tester',1799069552680420,'answer',NULL,'written','{"candidates":[{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Please check the fuse in the plug.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":34}}]}],"general_holds":[]},"confidence":0.10645311,"threshold":0.5,"confident":false,"second_choice":false,"informative":true,"expected":{"precision":0.57187223,"recall":0.57187223},"estimate":null,"sources":[{"pair":1,"source_id":"q0@example.com"}],"last_used":"2026-03-02T09:00:00Z","evidence":{"retrieved":{"narrowed":false,"neighbours":[{"source":{"pair":1,"source_id":"q0@example.com"},"similarity":0.10645311,"age":1,"weight":0.57187223,"words":["kettle"]},{"source":{"pair":2,"source_id":"q1@example.com"},"similarity":0.07968737,"age":0,"weight":0.42812774,"words":["kettle"]}]}}},{"method":"doc-pred","reply":null,"confidence":null,"threshold":0.5,"confident":false,"second_choice":false,"informative":false,"expected":null,"estimate":null,"sources":[],"last_used":null,"evidence":"none"},{"method":"sent-pred","reply":null,"confidence":null,"threshold":0.5,"confident":false,"second_choice":false,"informative":false,"expected":null,"estimate":null,"sources":[],"last_used":null,"evidence":"none"},{"method":"sent-hybrid","reply":{"sentences":[{"gap":"space","text":"Press the lid until it clicks.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":30}}]}],"general_holds":[]},"confidence":1.0,"threshold":0.5,"confident":true,"second_choice":true,"informative":true,"expected":{"precision":0.3567731,"recall":0.35677308},"estimate":null,"sources":[{"pair":2,"source_id":"q1@example.com"}],"last_used":"2026-03-03T09:00:00Z","evidence":{"composed":[{"cluster":0,"probability":1.0,"cohesion":0.0,"rule":"retrieved","words":[]}]}}],"chosen":"doc-ret","readiness":"unestimated","clusters":[],"wording":12191362657403036143,"selection":{"estimator":"weighted","precision_weight":0.5,"ready_precision":0.8}}','Try another socket.','c1@example.com, boss1@example.com',NULL);
INSERT INTO "decisions" VALUES(2,3,'tester',1799069552856928,'note',NULL,NULL,NULL,'Ask about the cable',NULL,NULL);
INSERT INTO "decisions" VALUES(3,4,'tester',1799069552904852,'escalate',NULL,NULL,NULL,'A repair?','Workshop',NULL);
INSERT INTO "decisions" VALUES(4,2,'tester',1799069553135620,'answer',NULL,'written','{"candidates":[{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Try another socket.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":19}}]}],"general_holds":[]},"confidence":0.8781976,"threshold":0.5,"confident":true,"second_choice":false,"informative":true,"expected":{"precision":0.988605,"recall":0.9885686},"estimate":null,"sources":[{"pair":4,"source_id":"n1@example.com"}],"last_used":"2026-04-01T09:00:00Z","evidence":{"retrieved":{"narrowed":true,"neighbours":[{"source":{"pair":4,"source_id":"n1@example.com"},"similarity":0.8781976,"age":1,"weight":0.988605,"words":["cold","number","stays","kettle"]},{"source":{"pair":1,"source_id":"q0@example.com"},"similarity":0.122582294,"age":3,"weight":0.0065666777,"words":["kettle"]},{"source":{"pair":2,"source_id":"q1@example.com"},"similarity":0.08962401,"age":2,"weight":0.0044750622,"words":["kettle"]},{"source":{"pair":-4,"source_id":"written answer"},"similarity":0.0,"age":0,"weight":0.00035321942,"words":[]}]}}},{"method":"doc-pred","reply":null,"confidence":null,"threshold":0.5,"confident":false,"second_choice":false,"informative":false,"expected":null,"estimate":null,"sources":[],"last_used":null,"evidence":"none"},{"method":"sent-pred","reply":null,"confidence":null,"threshold":0.5,"confident":false,"second_choice":false,"informative":false,"expected":null,"estimate":null,"sources":[],"last_used":null,"evidence":"none"},{"method":"sent-hybrid","reply":{"sentences":[{"gap":"space","text":"Try another socket.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":19}}]}],"general_holds":[]},"confidence":0.988605,"threshold":0.5,"confident":true,"second_choice":false,"informative":true,"expected":{"precision":0.988605,"recall":0.9885686},"estimate":null,"sources":[{"pair":4,"source_id":"n1@example.com"}],"last_used":"2026-04-01T09:00:00Z","evidence":{"composed":[{"cluster":0,"probability":0.988605,"cohesion":0.0,"rule":"retrieved","words":[]}]}}],"chosen":"doc-ret","readiness":"unestimated","clusters":[],"wording":4927773603069507801,"selection":{"estimator":"weighted","precision_weight":0.5,"ready_precision":0.8}}','Hold the switch down.','c2@example.com, boss2@example.com',NULL);
INSERT INTO "decisions" VALUES(5,5,'tester',1799069553263897,'answer',NULL,'written',NULL,'Your part is here.','ines@example.com',NULL);
CREATE TABLE drafts (
    request  BIGINT NOT NULL REFERENCES requests (id),
    operator TEXT NOT NULL,
    content  TEXT NOT NULL,         -- JSON
    PRIMARY KEY (request, operator)
);
INSERT INTO "drafts" VALUES(1,'tester','{"text":"Too late.","basis":{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Try another socket.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":19}}]}],"general_holds":["repeat","repeat"]},"sources":[4]},"borrowed":[],"options":{"to":"c1@example.com","cc":"boss1@example.com","learn":false,"use_until":null,"follow_up":null,"attachments":[]}}');
CREATE TABLE erased (
    identity   BLOB PRIMARY KEY,
    written_by BIGINT NOT NULL      -- for an address, the date of its last mail; otherwise 0
);
INSERT INTO "erased" VALUES(X'826354CB21B696478A1C0DC124BFF7CEAF63170D297E78A8797453FA4FEA59A0',1772614800000000);
INSERT INTO "erased" VALUES(X'5024B3727D8FF48E7DD344E30CD6310D3FE8EA0ED21A7BBC473EACB6336CDD1E',0);
CREATE TABLE erased_requests (
    id INTEGER PRIMARY KEY
);
CREATE TABLE fetched (
    identity BLOB PRIMARY KEY
);
CREATE TABLE folders (
    name         TEXT PRIMARY KEY,  -- with its account and host
    uid_validity BIGINT NOT NULL,
    last_uid     BIGINT NOT NULL
);
CREATE TABLE health (
    task         TEXT PRIMARY KEY,
    succeeded_at BIGINT,
    failure      TEXT               -- none if the last attempt succeeded
);
CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE TABLE log (
    position   INTEGER PRIMARY KEY,
    stamp      BIGINT NOT NULL,     -- random, so that a model can tell this log from any other
    pair       BIGINT,              -- the pair to learn
    correction BIGINT               -- the one made or undone; with neither, pairs were removed
);
INSERT INTO "log" VALUES(1,3027979686,1,NULL);
INSERT INTO "log" VALUES(2,3027979686,2,NULL);
INSERT INTO "log" VALUES(4,2895850923,NULL,NULL);
INSERT INTO "log" VALUES(5,3593466131,4,NULL);
INSERT INTO "log" VALUES(6,3085830951,NULL,1);
INSERT INTO "log" VALUES(7,2831577471,NULL,2);
INSERT INTO "log" VALUES(8,3587166889,5,NULL);
CREATE TABLE messages (
    id            INTEGER PRIMARY KEY,
    identity      BLOB NOT NULL UNIQUE,
    conversation  BIGINT NOT NULL,  -- the key of its first message
    author        TEXT NOT NULL,    -- 'customer' or 'staff'
    correspondent TEXT,             -- the customer's address in lower case, whoever wrote
    source_id     TEXT,
    written_at    BIGINT,
    name          TEXT,
    email         TEXT,
    subject       TEXT NOT NULL,
    body          TEXT NOT NULL,
    follow_up     BIGINT NOT NULL,  -- 1 if it continues a conversation
    source        TEXT NOT NULL,
    mail_id       TEXT,             -- its Message-ID
    envelope      TEXT,             -- JSON
    attachments   TEXT              -- JSON
);
INSERT INTO "messages" VALUES(1,X'50221486A062153E98CA21BC935022E37A799DEB586C2EAEE50961872CE67F0F',1,'customer','ines@example.com','q0@example.com',1772442000000000,'Ines Roth','ines@example.com','Kettle 0','My kettle does not heat.',0,'history.mbox','q0@example.com','{"message_id":"q0@example.com","references":[],"to":["help@shop.example"],"cc":[]}',NULL);
INSERT INTO "messages" VALUES(2,X'50222C4B7B64DE9F57DE8E20ACD268FF94E45DD58586EDEA79EACED84F04B6F7',1,'staff','ines@example.com','r0@shop.example',1772445600000000,'Shop','help@shop.example','Re: Kettle 0','Please check the fuse in the plug.',1,'history.mbox','r0@shop.example','{"message_id":"r0@shop.example","references":["q0@example.com"],"to":["ines@example.com"],"cc":[]}',NULL);
INSERT INTO "messages" VALUES(3,X'50235F381CF8FDD4400060DE3BE165531901AB15D945A5CDE180346FDA66C0F4',3,'customer','omar@example.com','q1@example.com',1772528400000000,'Omar Dahl','omar@example.com','Kettle 1','The lid does not close.',0,'history.mbox','q1@example.com','{"message_id":"q1@example.com","references":[],"to":["help@shop.example"],"cc":[]}',NULL);
INSERT INTO "messages" VALUES(4,X'5023B7219B876A6DAA59123F36B07CAFFFF3E20BD3D5B4AFA0EFF0F6E5C7E2B0',3,'staff','omar@example.com','r1@shop.example',1772532000000000,'Shop','help@shop.example','Re: Kettle 1','Press the lid until it clicks.',1,'history.mbox','r1@shop.example','{"message_id":"r1@shop.example","references":["q1@example.com"],"to":["omar@example.com"],"cc":[]}',NULL);
INSERT INTO "messages" VALUES(7,X'5040E84D7C354834DE853E38B3E2159C3A241F178CCC0336E52F1843FE4CA368',7,'customer','c1@example.com','n1@example.com',1775034000000000,NULL,'c1@example.com','Cold 1','My kettle stays cold, number 1.',0,'n1.eml','n1@example.com','{"message_id":"n1@example.com","references":[],"to":["help@shop.example"],"cc":["boss1@example.com"]}',NULL);
INSERT INTO "messages" VALUES(8,X'5041BB1CFD7A9AC5A542DD28F2495F60406EB100A62A7EF62308BFB5F21F7B88',8,'customer','c2@example.com','n2@example.com',1775120400000000,NULL,'c2@example.com','Cold 2','My kettle stays cold, number 2.',0,'n2.eml','n2@example.com','{"message_id":"n2@example.com","references":[],"to":["help@shop.example"],"cc":["boss2@example.com"]}',NULL);
INSERT INTO "messages" VALUES(9,X'50422896978D0787F9C36628B5DD7B5C57D749E9F987A49EB073BB11E8794B0A',9,'customer','c3@example.com','n3@example.com',1775206800000000,NULL,'c3@example.com','Cold 3','My kettle stays cold, number 3.',0,'n3.eml','n3@example.com','{"message_id":"n3@example.com","references":[],"to":["help@shop.example"],"cc":["boss3@example.com"]}',NULL);
INSERT INTO "messages" VALUES(10,X'5043228A25E7156A099D3F249B6DB4B2ED657E8BE4E8E789C9FD7D0D2C53A582',10,'customer','c4@example.com','n4@example.com',1775293200000000,NULL,'c4@example.com','Cold 4','My kettle stays cold, number 4.',0,'n4.eml','n4@example.com','{"message_id":"n4@example.com","references":[],"to":["help@shop.example"],"cc":["boss4@example.com"]}',NULL);
INSERT INTO "messages" VALUES(11,X'515686FB542AFB28E90B61EA8642B8197845166656BFFBE8427CBF4D732A897A',7,'staff','c1@example.com','1799069552680420067.1.15853@shop.example',1799069552680420,'tester','help@shop.example','Re: Cold 1','Try another socket.',0,'outbox','1799069552680420067.1.15853@shop.example','{"message_id":"1799069552680420067.1.15853@shop.example","references":["n1@example.com"],"to":["c1@example.com"],"cc":["boss1@example.com"]}',NULL);
INSERT INTO "messages" VALUES(12,X'5156638C1470261B7F2B20349CEE7D330E0CD51D1D3C962B3951DA8EBEC100E0',8,'staff','c2@example.com','1799069553135620032.2.15916@shop.example',1799069553135620,'tester','help@shop.example','Re: Cold 2','Hold the switch down.',0,'outbox','1799069553135620032.2.15916@shop.example','{"message_id":"1799069553135620032.2.15916@shop.example","references":["n2@example.com"],"to":["c2@example.com"],"cc":["boss2@example.com"]}',NULL);
INSERT INTO "messages" VALUES(13,X'51568DC11B111112424B57B29196D05485BAE00B17FA3774FF369F0E3ECF81E5',13,'customer','ines@example.com','new-1799069553219631224',1799069553219631,NULL,'ines@example.com','Part','',0,'new mail',NULL,NULL,NULL);
INSERT INTO "messages" VALUES(14,X'51562467DC252EE9801C2A52F5B2B9781B0CCD66DF5DEDB7FD64B994988B4F16',13,'staff','ines@example.com','1799069553263897657.5.15928@shop.example',1799069553263897,'tester','help@shop.example','Part','Your part is here.',0,'outbox','1799069553263897657.5.15928@shop.example','{"message_id":"1799069553263897657.5.15928@shop.example","references":[],"to":["ines@example.com"],"cc":[]}',NULL);
CREATE TABLE originals (
    message INTEGER PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    content BLOB NOT NULL
);
INSERT INTO "originals" VALUES(1,X'46726F6D3A20496E657320526F7468203C696E6573406578616D706C652E636F6D3E0A546F3A2068656C704073686F702E6578616D706C650A446174653A2032204D617220323032362030393A3030202B303030300A4D6573736167652D49443A203C7130406578616D706C652E636F6D3E0A5375626A6563743A204B6574746C6520300A0A4D79206B6574746C6520646F6573206E6F7420686561742E0A0A53656E742066726F6D206D79206950686F6E650A');
INSERT INTO "originals" VALUES(2,X'46726F6D3A2053686F70203C68656C704073686F702E6578616D706C653E0A546F3A20696E6573406578616D706C652E636F6D0A446174653A2032204D617220323032362031303A3030202B303030300A4D6573736167652D49443A203C72304073686F702E6578616D706C653E0A496E2D5265706C792D546F3A203C7130406578616D706C652E636F6D3E0A5375626A6563743A2052653A204B6574746C6520300A0A506C6561736520636865636B20746865206675736520696E2074686520706C75672E0A0A2D2D200A5468652053686F700A0A4F6E2032204D617220323032362C20496E657320526F74682077726F74653A0A3E204D79206B6574746C6520646F6573206E6F7420686561742E0A');
INSERT INTO "originals" VALUES(3,X'46726F6D3A204F6D6172204461686C203C6F6D6172406578616D706C652E636F6D3E0A546F3A2068656C704073686F702E6578616D706C650A446174653A2033204D617220323032362030393A3030202B303030300A4D6573736167652D49443A203C7131406578616D706C652E636F6D3E0A5375626A6563743A204B6574746C6520310A0A546865206C696420646F6573206E6F7420636C6F73652E0A0A53656E742066726F6D206D79206950686F6E650A');
INSERT INTO "originals" VALUES(4,X'46726F6D3A2053686F70203C68656C704073686F702E6578616D706C653E0A546F3A206F6D6172406578616D706C652E636F6D0A446174653A2033204D617220323032362031303A3030202B303030300A4D6573736167652D49443A203C72314073686F702E6578616D706C653E0A496E2D5265706C792D546F3A203C7131406578616D706C652E636F6D3E0A5375626A6563743A2052653A204B6574746C6520310A0A507265737320746865206C696420756E74696C20697420636C69636B732E0A0A2D2D200A5468652053686F700A0A4F6E2033204D617220323032362C204F6D6172204461686C2077726F74653A0A3E20546865206C696420646F6573206E6F7420636C6F73652E0A');
INSERT INTO "originals" VALUES(7,X'46726F6D3A206331406578616D706C652E636F6D0A546F3A2068656C704073686F702E6578616D706C650A43633A20626F737331406578616D706C652E636F6D0A446174653A20312041707220323032362030393A3030202B303030300A4D6573736167652D49443A203C6E31406578616D706C652E636F6D3E0A5375626A6563743A20436F6C6420310A0A4D79206B6574746C6520737461797320636F6C642C206E756D62657220312E0A');
INSERT INTO "originals" VALUES(8,X'46726F6D3A206332406578616D706C652E636F6D0A546F3A2068656C704073686F702E6578616D706C650A43633A20626F737332406578616D706C652E636F6D0A446174653A20322041707220323032362030393A3030202B303030300A4D6573736167652D49443A203C6E32406578616D706C652E636F6D3E0A5375626A6563743A20436F6C6420320A0A4D79206B6574746C6520737461797320636F6C642C206E756D62657220322E0A');
INSERT INTO "originals" VALUES(9,X'46726F6D3A206333406578616D706C652E636F6D0A546F3A2068656C704073686F702E6578616D706C650A43633A20626F737333406578616D706C652E636F6D0A446174653A20332041707220323032362030393A3030202B303030300A4D6573736167652D49443A203C6E33406578616D706C652E636F6D3E0A5375626A6563743A20436F6C6420330A0A4D79206B6574746C6520737461797320636F6C642C206E756D62657220332E0A');
INSERT INTO "originals" VALUES(10,X'46726F6D3A206334406578616D706C652E636F6D0A546F3A2068656C704073686F702E6578616D706C650A43633A20626F737334406578616D706C652E636F6D0A446174653A20342041707220323032362030393A3030202B303030300A4D6573736167652D49443A203C6E34406578616D706C652E636F6D3E0A5375626A6563743A20436F6C6420340A0A4D79206B6574746C6520737461797320636F6C642C206E756D62657220342E0A');
CREATE TABLE outbox (
    decision   INTEGER PRIMARY KEY REFERENCES decisions (id),
    message    BIGINT REFERENCES messages (id),  -- none for an escalation
    pair       BIGINT,              -- none if the reply is not to be learned
    state      TEXT NOT NULL,
    due_at     BIGINT NOT NULL,
    folder     TEXT NOT NULL,       -- the `folder-id` of the seat that is to save it
    file_name  TEXT NOT NULL,
    draft      TEXT NOT NULL,       -- JSON, to give back on undo; empty for an escalation
    content    BLOB NOT NULL,
    recipients TEXT,                -- JSON; none if it is to be saved and not sent
    mail_id    TEXT,                -- its Message-ID
    sent_as    TEXT,                -- the Message-ID of its copy on the server
    attempts   BIGINT NOT NULL DEFAULT 0,
    tried_at   BIGINT,
    reason     TEXT                 -- why the last attempt failed
);
INSERT INTO "outbox" VALUES(1,11,4,'saved',1799069552680420,'','20270104-133232-680420-1.eml','{"text":"Try another socket.","basis":{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Please check the fuse in the plug.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":34}}]}],"general_holds":[]},"sources":[1]},"borrowed":[{"gap":"space","text":"Press the lid until it clicks.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":30}}]}],"options":{"to":"c1@example.com","cc":"boss1@example.com","learn":true,"use_until":null,"follow_up":null,"attachments":[]}}',X'46726F6D3A2068656C704073686F702E6578616D706C650D0A5375626A6563743A2052653A20436F6C6420310D0A446174653A204D6F6E2C203034204A616E20323032372031333A33323A3332202B303030300D0A4D6573736167652D49443A203C313739393036393535323638303432303036372E312E31353835334073686F702E6578616D706C653E0D0A582D5265706C796465736B2D49643A20313739393036393535323638303432303036372E312E31353835334073686F702E6578616D706C650D0A546F3A206331406578616D706C652E636F6D0D0A43633A20626F737331406578616D706C652E636F6D0D0A496E2D5265706C792D546F3A203C6E31406578616D706C652E636F6D3E0D0A5265666572656E6365733A203C6E31406578616D706C652E636F6D3E0D0A4D494D452D56657273696F6E3A20312E300D0A436F6E74656E742D547970653A20746578742F706C61696E3B20636861727365743D7574662D380D0A436F6E74656E742D5472616E736665722D456E636F64696E673A20376269740D0A0D0A54727920616E6F7468657220736F636B65742E0D0A0D0A4F6E20323032362D30342D30312030393A30302C206331406578616D706C652E636F6D2077726F74653A0D0A3E204D79206B6574746C6520737461797320636F6C642C206E756D62657220312E0D0A',NULL,'1799069552680420067.1.15853@shop.example',NULL,0,NULL,NULL);
INSERT INTO "outbox" VALUES(4,12,5,'queued',1799069553135620,'','20270104-133233-135620-2.eml','{"text":"Hold the switch down.","basis":{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Try another socket.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":19}}]}],"general_holds":[]},"sources":[4]},"borrowed":[],"options":{"to":"c2@example.com","cc":"boss2@example.com","learn":true,"use_until":null,"follow_up":null,"attachments":[]}}',X'46726F6D3A2068656C704073686F702E6578616D706C650D0A5375626A6563743A2052653A20436F6C6420320D0A446174653A204D6F6E2C203034204A616E20323032372031333A33323A3333202B303030300D0A4D6573736167652D49443A203C313739393036393535333133353632303033322E322E31353931364073686F702E6578616D706C653E0D0A582D5265706C796465736B2D49643A20313739393036393535333133353632303033322E322E31353931364073686F702E6578616D706C650D0A546F3A206332406578616D706C652E636F6D0D0A43633A20626F737332406578616D706C652E636F6D0D0A496E2D5265706C792D546F3A203C6E32406578616D706C652E636F6D3E0D0A5265666572656E6365733A203C6E32406578616D706C652E636F6D3E0D0A4D494D452D56657273696F6E3A20312E300D0A436F6E74656E742D547970653A20746578742F706C61696E3B20636861727365743D7574662D380D0A436F6E74656E742D5472616E736665722D456E636F64696E673A20376269740D0A0D0A486F6C64207468652073776974636820646F776E2E0D0A0D0A4F6E20323032362D30342D30322030393A30302C206332406578616D706C652E636F6D2077726F74653A0D0A3E204D79206B6574746C6520737461797320636F6C642C206E756D62657220322E0D0A','["c2@example.com","boss2@example.com"]','1799069553135620032.2.15916@shop.example',NULL,0,NULL,NULL);
INSERT INTO "outbox" VALUES(5,14,NULL,'queued',1799069553263897,'','20270104-133233-263897-5.eml','{"text":"Your part is here.","basis":{"method":null,"reply":{"sentences":[],"general_holds":[]},"sources":[]},"borrowed":[],"options":{"to":"ines@example.com","cc":"","learn":false,"use_until":null,"follow_up":null,"attachments":[]}}',X'46726F6D3A2068656C704073686F702E6578616D706C650D0A5375626A6563743A20506172740D0A446174653A204D6F6E2C203034204A616E20323032372031333A33323A3333202B303030300D0A4D6573736167652D49443A203C313739393036393535333236333839373635372E352E31353932384073686F702E6578616D706C653E0D0A582D5265706C796465736B2D49643A20313739393036393535333236333839373635372E352E31353932384073686F702E6578616D706C650D0A546F3A20696E6573406578616D706C652E636F6D0D0A4D494D452D56657273696F6E3A20312E300D0A436F6E74656E742D547970653A20746578742F706C61696E3B20636861727365743D7574662D380D0A436F6E74656E742D5472616E736665722D456E636F64696E673A20376269740D0A0D0A596F7572207061727420697320686572652E0D0A','["ines@example.com"]','1799069553263897657.5.15928@shop.example',NULL,0,NULL,NULL);
CREATE TABLE pairs (
    id           INTEGER PRIMARY KEY,
    identity     BLOB NOT NULL UNIQUE,
    request      BIGINT NOT NULL REFERENCES messages (id),
    reply        BIGINT NOT NULL REFERENCES messages (id),
    origin       TEXT NOT NULL,
    batch        BIGINT REFERENCES batches (id),
    needs_quotes BIGINT NOT NULL,   -- 1 if the reply makes no sense without its quotations
    use_until    BIGINT
);
INSERT INTO "pairs" VALUES(1,X'50229FD6732F91639744523049D53A587B3AA07FDB2645EAAF555988655A47DF',1,2,'imported',1,0,NULL);
INSERT INTO "pairs" VALUES(2,X'50236CA429BB89D67FBEAAAE118FEC5BE325A0AFEE15D2ACB2A3D23431C2045F',3,4,'imported',1,0,NULL);
INSERT INTO "pairs" VALUES(4,X'50404417524A4FF5D30ADF6A7AD96DFE82A98E8C03F4A9DEA8A39551A2756388',7,11,'written',NULL,0,NULL);
INSERT INTO "pairs" VALUES(5,X'504165684D319B9791AEC209F670D4F7065C7BCF6EE4F1D386AC3DB158D65AFA',8,12,'written',NULL,0,NULL);
CREATE TABLE ratings (
    decision BIGINT NOT NULL REFERENCES decisions (id) ON DELETE CASCADE,
    method   TEXT NOT NULL,
    operator TEXT NOT NULL,
    score    BIGINT NOT NULL CHECK (score BETWEEN 0 AND 3),
    made_at  BIGINT NOT NULL,
    PRIMARY KEY (decision, method, operator)
);
CREATE TABLE requests (
    id            INTEGER PRIMARY KEY,
    message       BIGINT NOT NULL UNIQUE REFERENCES messages (id),
    status        TEXT NOT NULL,
    version       BIGINT NOT NULL DEFAULT 0,  -- raised and checked by every transition
    revision      BIGINT NOT NULL,            -- of the transaction that last touched the row
    waiting_since BIGINT NOT NULL,
    owner         TEXT,
    claimed_by    TEXT,                       -- who is working on it now
    claimed_until BIGINT,
    returns_at    BIGINT,                     -- the end of a snooze, or the date of a follow-up
    merged_into   BIGINT REFERENCES requests (id),
    unseen        BIGINT NOT NULL DEFAULT 0,  -- 1 if a follow-up has yet to be shown
    backlog       BIGINT NOT NULL DEFAULT 0,  -- 1 if it was too old to queue at first contact
    replies       BIGINT NOT NULL DEFAULT 0
);
INSERT INTO "requests" VALUES(1,7,'answered',1,4,1775034000000000,'tester',NULL,NULL,NULL,NULL,0,0,1);
INSERT INTO "requests" VALUES(2,8,'answered',1,13,1775120400000000,'tester',NULL,NULL,NULL,NULL,0,0,1);
INSERT INTO "requests" VALUES(3,9,'open',0,3,1775206800000000,NULL,NULL,NULL,NULL,NULL,0,0,0);
INSERT INTO "requests" VALUES(4,10,'escalated',1,9,1775293200000000,'tester',NULL,NULL,NULL,NULL,0,0,0);
INSERT INTO "requests" VALUES(5,13,'answered',1,16,1799069553219631,'tester',NULL,NULL,NULL,NULL,0,0,1);
CREATE INDEX messages_by_conversation ON messages (conversation);
CREATE INDEX messages_by_correspondent ON messages (correspondent) WHERE correspondent IS NOT NULL;
CREATE INDEX messages_by_mail_id ON messages (mail_id) WHERE mail_id IS NOT NULL;
CREATE INDEX pairs_by_request ON pairs (request);
CREATE INDEX pairs_by_reply ON pairs (reply);
CREATE INDEX log_removals ON log (position) WHERE pair IS NULL AND correction IS NULL;
CREATE INDEX requests_by_status ON requests (status, revision);
CREATE INDEX requests_by_revision ON requests (revision);
CREATE INDEX requests_by_return ON requests (returns_at) WHERE returns_at IS NOT NULL;
CREATE INDEX requests_by_claim ON requests (claimed_until) WHERE claimed_until IS NOT NULL;
CREATE INDEX requests_by_merge ON requests (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX decisions_by_request ON decisions (request);
CREATE INDEX decisions_by_time ON decisions (action, made_at);
CREATE INDEX outbox_by_message ON outbox (message);
CREATE INDEX outbox_by_state ON outbox (state, due_at);
CREATE INDEX outbox_by_mail_id ON outbox (mail_id);
CREATE INDEX outbox_by_sent_as ON outbox (sent_as);
CREATE INDEX outbox_by_attempt ON outbox (tried_at);
COMMIT;
