CREATE TABLE public.batches (
    id bigint NOT NULL,
    made_at bigint NOT NULL,
    operator text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.blocked_senders (
    correspondent text NOT NULL COLLATE pg_catalog."C",
    operator text NOT NULL COLLATE pg_catalog."C",
    made_at bigint NOT NULL
);
CREATE TABLE public.corrections (
    id bigint NOT NULL,
    content text NOT NULL COLLATE pg_catalog."C",
    operator text NOT NULL COLLATE pg_catalog."C",
    made_at bigint NOT NULL,
    undone_by text COLLATE pg_catalog."C",
    undone_at bigint
);
CREATE TABLE public.counters (
    name text NOT NULL COLLATE pg_catalog."C",
    value bigint NOT NULL
);
CREATE TABLE public.decisions (
    id bigint NOT NULL,
    request bigint NOT NULL,
    operator text NOT NULL COLLATE pg_catalog."C",
    made_at bigint NOT NULL,
    action text NOT NULL COLLATE pg_catalog."C",
    method text COLLATE pg_catalog."C",
    origin text COLLATE pg_catalog."C",
    shown text COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    target text COLLATE pg_catalog."C",
    undone_at bigint
);
CREATE TABLE public.drafts (
    request bigint NOT NULL,
    operator text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.erased (
    identity bytea NOT NULL,
    written_by bigint NOT NULL
);
CREATE TABLE public.erased_requests (
    id bigint NOT NULL
);
CREATE TABLE public.fetched (
    identity bytea NOT NULL
);
CREATE TABLE public.folders (
    name text NOT NULL COLLATE pg_catalog."C",
    uid_validity bigint NOT NULL,
    last_uid bigint NOT NULL
);
CREATE TABLE public.health (
    task text NOT NULL COLLATE pg_catalog."C",
    succeeded_at bigint,
    failure text COLLATE pg_catalog."C"
);
CREATE TABLE public.leases (
    name text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL
);
CREATE TABLE public.log (
    "position" bigint NOT NULL,
    stamp bigint NOT NULL,
    pair bigint,
    correction bigint
);
CREATE TABLE public.messages (
    id bigint NOT NULL,
    identity bytea NOT NULL,
    conversation bigint NOT NULL,
    author text NOT NULL COLLATE pg_catalog."C",
    correspondent text COLLATE pg_catalog."C",
    source_id text COLLATE pg_catalog."C",
    written_at bigint,
    name text COLLATE pg_catalog."C",
    email text COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    follow_up bigint NOT NULL,
    source text NOT NULL COLLATE pg_catalog."C",
    mail_id text COLLATE pg_catalog."C",
    envelope text COLLATE pg_catalog."C",
    attachments text COLLATE pg_catalog."C"
);
CREATE TABLE public.originals (
    message bigint NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.outbox (
    decision bigint NOT NULL,
    message bigint,
    pair bigint,
    state text NOT NULL COLLATE pg_catalog."C",
    due_at bigint NOT NULL,
    folder text NOT NULL COLLATE pg_catalog."C",
    file_name text NOT NULL COLLATE pg_catalog."C",
    draft text NOT NULL COLLATE pg_catalog."C",
    content bytea NOT NULL,
    recipients text COLLATE pg_catalog."C",
    mail_id text COLLATE pg_catalog."C",
    sent_as text COLLATE pg_catalog."C",
    attempts bigint DEFAULT 0 NOT NULL,
    tried_at bigint,
    reason text COLLATE pg_catalog."C"
);
CREATE TABLE public.pairs (
    id bigint NOT NULL,
    identity bytea NOT NULL,
    request bigint NOT NULL,
    reply bigint NOT NULL,
    origin text NOT NULL COLLATE pg_catalog."C",
    batch bigint,
    needs_quotes bigint NOT NULL,
    use_until bigint
);
CREATE TABLE public.ratings (
    decision bigint NOT NULL,
    method text NOT NULL COLLATE pg_catalog."C",
    operator text NOT NULL COLLATE pg_catalog."C",
    score bigint NOT NULL,
    made_at bigint NOT NULL,
    CONSTRAINT ratings_score_check CHECK (((score >= 0) AND (score <= 3)))
);
CREATE TABLE public.requests (
    id bigint NOT NULL,
    message bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    version bigint DEFAULT 0 NOT NULL,
    revision bigint NOT NULL,
    waiting_since bigint NOT NULL,
    owner text COLLATE pg_catalog."C",
    claimed_by text COLLATE pg_catalog."C",
    claimed_until bigint,
    returns_at bigint,
    merged_into bigint,
    unseen bigint DEFAULT 0 NOT NULL,
    backlog bigint DEFAULT 0 NOT NULL,
    replies bigint DEFAULT 0 NOT NULL
);
INSERT INTO public.batches VALUES (1, 1799069553936561, 'tester');
INSERT INTO public.corrections VALUES (1, '{"kind":"replace","old":"until it clicks","new":"until it locks"}', 'tester', 1799069554633160, NULL, NULL);
INSERT INTO public.corrections VALUES (2, '{"kind":"write","reply":"We are closed on Monday.","examples":["Are you open on Monday?"],"date":"2027-01-04T13:32:34.729420226Z"}', 'tester', 1799069554824291, NULL, NULL);
INSERT INTO public.counters VALUES ('format', 1);
INSERT INTO public.counters VALUES ('answers_seen', 0);
INSERT INTO public.counters VALUES ('expired_before', 0);
INSERT INTO public.counters VALUES ('batches', 1);
INSERT INTO public.counters VALUES ('corrections', 2);
INSERT INTO public.counters VALUES ('pairs', 5);
INSERT INTO public.counters VALUES ('requests', 5);
INSERT INTO public.counters VALUES ('decisions', 5);
INSERT INTO public.counters VALUES ('messages', 14);
INSERT INTO public.counters VALUES ('revision', 17);
INSERT INTO public.counters VALUES ('log', 8);
INSERT INTO public.decisions VALUES (1, 1, 'tester', 1799069554247661, 'answer', NULL, 'written', '{"candidates":[{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Please check the fuse in the plug.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":34}}]}],"general_holds":[]},"confidence":0.10645311,"threshold":0.5,"confident":false,"second_choice":false,"informative":true,"expected":{"precision":0.57187223,"recall":0.57187223},"estimate":null,"sources":[{"pair":1,"source_id":"q0@example.com"}],"last_used":"2026-03-02T09:00:00Z","evidence":{"retrieved":{"narrowed":false,"neighbours":[{"source":{"pair":1,"source_id":"q0@example.com"},"similarity":0.10645311,"age":1,"weight":0.57187223,"words":["kettle"]},{"source":{"pair":2,"source_id":"q1@example.com"},"similarity":0.07968737,"age":0,"weight":0.42812774,"words":["kettle"]}]}}},{"method":"doc-pred","reply":null,"confidence":null,"threshold":0.5,"confident":false,"second_choice":false,"informative":false,"expected":null,"estimate":null,"sources":[],"last_used":null,"evidence":"none"},{"method":"sent-pred","reply":null,"confidence":null,"threshold":0.5,"confident":false,"second_choice":false,"informative":false,"expected":null,"estimate":null,"sources":[],"last_used":null,"evidence":"none"},{"method":"sent-hybrid","reply":{"sentences":[{"gap":"space","text":"Press the lid until it clicks.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":30}}]}],"general_holds":[]},"confidence":1.0,"threshold":0.5,"confident":true,"second_choice":true,"informative":true,"expected":{"precision":0.3567731,"recall":0.35677308},"estimate":null,"sources":[{"pair":2,"source_id":"q1@example.com"}],"last_used":"2026-03-03T09:00:00Z","evidence":{"composed":[{"cluster":0,"probability":1.0,"cohesion":0.0,"rule":"retrieved","words":[]}]}}],"chosen":"doc-ret","readiness":"unestimated","clusters":[],"wording":12191362657403036143,"selection":{"estimator":"weighted","precision_weight":0.5,"ready_precision":0.8}}', 'Try another socket.', 'c1@example.com, boss1@example.com', NULL);
INSERT INTO public.decisions VALUES (2, 3, 'tester', 1799069554420154, 'note', NULL, NULL, NULL, 'Ask about the cable', NULL, NULL);
INSERT INTO public.decisions VALUES (3, 4, 'tester', 1799069554484939, 'escalate', NULL, NULL, NULL, 'A repair?', 'Workshop', NULL);
INSERT INTO public.decisions VALUES (4, 2, 'tester', 1799069554929196, 'answer', NULL, 'written', '{"candidates":[{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Try another socket.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":19}}]}],"general_holds":[]},"confidence":0.8781976,"threshold":0.5,"confident":true,"second_choice":false,"informative":true,"expected":{"precision":0.988605,"recall":0.9885686},"estimate":null,"sources":[{"pair":4,"source_id":"n1@example.com"}],"last_used":"2026-04-01T09:00:00Z","evidence":{"retrieved":{"narrowed":true,"neighbours":[{"source":{"pair":4,"source_id":"n1@example.com"},"similarity":0.8781976,"age":1,"weight":0.988605,"words":["cold","number","stays","kettle"]},{"source":{"pair":1,"source_id":"q0@example.com"},"similarity":0.122582294,"age":3,"weight":0.0065666777,"words":["kettle"]},{"source":{"pair":2,"source_id":"q1@example.com"},"similarity":0.08962401,"age":2,"weight":0.0044750622,"words":["kettle"]},{"source":{"pair":-4,"source_id":"written answer"},"similarity":0.0,"age":0,"weight":0.00035321942,"words":[]}]}}},{"method":"doc-pred","reply":null,"confidence":null,"threshold":0.5,"confident":false,"second_choice":false,"informative":false,"expected":null,"estimate":null,"sources":[],"last_used":null,"evidence":"none"},{"method":"sent-pred","reply":null,"confidence":null,"threshold":0.5,"confident":false,"second_choice":false,"informative":false,"expected":null,"estimate":null,"sources":[],"last_used":null,"evidence":"none"},{"method":"sent-hybrid","reply":{"sentences":[{"gap":"space","text":"Try another socket.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":19}}]}],"general_holds":[]},"confidence":0.988605,"threshold":0.5,"confident":true,"second_choice":false,"informative":true,"expected":{"precision":0.988605,"recall":0.9885686},"estimate":null,"sources":[{"pair":4,"source_id":"n1@example.com"}],"last_used":"2026-04-01T09:00:00Z","evidence":{"composed":[{"cluster":0,"probability":0.988605,"cohesion":0.0,"rule":"retrieved","words":[]}]}}],"chosen":"doc-ret","readiness":"unestimated","clusters":[],"wording":4927773603069507801,"selection":{"estimator":"weighted","precision_weight":0.5,"ready_precision":0.8}}', 'Hold the switch down.', 'c2@example.com, boss2@example.com', NULL);
INSERT INTO public.decisions VALUES (5, 5, 'tester', 1799069555023216, 'answer', NULL, 'written', NULL, 'Your part is here.', 'ines@example.com', NULL);
INSERT INTO public.drafts VALUES (1, 'tester', '{"text":"Too late.","basis":{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Try another socket.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":19}}]}],"general_holds":["repeat","repeat"]},"sources":[4]},"borrowed":[],"options":{"to":"c1@example.com","cc":"boss1@example.com","learn":false,"use_until":null,"follow_up":null,"attachments":[]}}');
INSERT INTO public.erased VALUES ('\x826354cb21b696478a1c0dc124bff7ceaf63170d297e78a8797453fa4fea59a0', 1772614800000000);
INSERT INTO public.erased VALUES ('\x5024b3727d8ff48e7dd344e30cd6310d3fe8ea0ed21a7bbc473eacb6336cdd1e', 0);
INSERT INTO public.log VALUES (1, 4039825241, 1, NULL);
INSERT INTO public.log VALUES (2, 4039825241, 2, NULL);
INSERT INTO public.log VALUES (4, 2058426493, NULL, NULL);
INSERT INTO public.log VALUES (5, 747496380, 4, NULL);
INSERT INTO public.log VALUES (6, 2120798999, NULL, 1);
INSERT INTO public.log VALUES (7, 684641590, NULL, 2);
INSERT INTO public.log VALUES (8, 3091690683, 5, NULL);
INSERT INTO public.messages VALUES (1, '\x50221486a062153e98ca21bc935022e37a799deb586c2eaee50961872ce67f0f', 1, 'customer', 'ines@example.com', 'q0@example.com', 1772442000000000, 'Ines Roth', 'ines@example.com', 'Kettle 0', 'My kettle does not heat.', 0, 'history.mbox', 'q0@example.com', '{"message_id":"q0@example.com","references":[],"to":["help@shop.example"],"cc":[]}', NULL);
INSERT INTO public.messages VALUES (2, '\x50222c4b7b64de9f57de8e20acd268ff94e45dd58586edea79eaced84f04b6f7', 1, 'staff', 'ines@example.com', 'r0@shop.example', 1772445600000000, 'Shop', 'help@shop.example', 'Re: Kettle 0', 'Please check the fuse in the plug.', 1, 'history.mbox', 'r0@shop.example', '{"message_id":"r0@shop.example","references":["q0@example.com"],"to":["ines@example.com"],"cc":[]}', NULL);
INSERT INTO public.messages VALUES (3, '\x50235f381cf8fdd4400060de3be165531901ab15d945a5cde180346fda66c0f4', 3, 'customer', 'omar@example.com', 'q1@example.com', 1772528400000000, 'Omar Dahl', 'omar@example.com', 'Kettle 1', 'The lid does not close.', 0, 'history.mbox', 'q1@example.com', '{"message_id":"q1@example.com","references":[],"to":["help@shop.example"],"cc":[]}', NULL);
INSERT INTO public.messages VALUES (4, '\x5023b7219b876a6daa59123f36b07caffff3e20bd3d5b4afa0eff0f6e5c7e2b0', 3, 'staff', 'omar@example.com', 'r1@shop.example', 1772532000000000, 'Shop', 'help@shop.example', 'Re: Kettle 1', 'Press the lid until it clicks.', 1, 'history.mbox', 'r1@shop.example', '{"message_id":"r1@shop.example","references":["q1@example.com"],"to":["omar@example.com"],"cc":[]}', NULL);
INSERT INTO public.messages VALUES (7, '\x5040e84d7c354834de853e38b3e2159c3a241f178ccc0336e52f1843fe4ca368', 7, 'customer', 'c1@example.com', 'n1@example.com', 1775034000000000, NULL, 'c1@example.com', 'Cold 1', 'My kettle stays cold, number 1.', 0, 'n1.eml', 'n1@example.com', '{"message_id":"n1@example.com","references":[],"to":["help@shop.example"],"cc":["boss1@example.com"]}', NULL);
INSERT INTO public.messages VALUES (8, '\x5041bb1cfd7a9ac5a542dd28f2495f60406eb100a62a7ef62308bfb5f21f7b88', 8, 'customer', 'c2@example.com', 'n2@example.com', 1775120400000000, NULL, 'c2@example.com', 'Cold 2', 'My kettle stays cold, number 2.', 0, 'n2.eml', 'n2@example.com', '{"message_id":"n2@example.com","references":[],"to":["help@shop.example"],"cc":["boss2@example.com"]}', NULL);
INSERT INTO public.messages VALUES (9, '\x50422896978d0787f9c36628b5dd7b5c57d749e9f987a49eb073bb11e8794b0a', 9, 'customer', 'c3@example.com', 'n3@example.com', 1775206800000000, NULL, 'c3@example.com', 'Cold 3', 'My kettle stays cold, number 3.', 0, 'n3.eml', 'n3@example.com', '{"message_id":"n3@example.com","references":[],"to":["help@shop.example"],"cc":["boss3@example.com"]}', NULL);
INSERT INTO public.messages VALUES (10, '\x5043228a25e7156a099d3f249b6db4b2ed657e8be4e8e789c9fd7d0d2c53a582', 10, 'customer', 'c4@example.com', 'n4@example.com', 1775293200000000, NULL, 'c4@example.com', 'Cold 4', 'My kettle stays cold, number 4.', 0, 'n4.eml', 'n4@example.com', '{"message_id":"n4@example.com","references":[],"to":["help@shop.example"],"cc":["boss4@example.com"]}', NULL);
INSERT INTO public.messages VALUES (11, '\x515647761b0e2d7a2f215786276df06caf47ce807544162dfc78b70c7c5c2747', 7, 'staff', 'c1@example.com', '1799069554247661163.1.15970@shop.example', 1799069554247661, 'tester', 'help@shop.example', 'Re: Cold 1', 'Try another socket.', 0, 'outbox', '1799069554247661163.1.15970@shop.example', '{"message_id":"1799069554247661163.1.15970@shop.example","references":["n1@example.com"],"to":["c1@example.com"],"cc":["boss1@example.com"]}', NULL);
INSERT INTO public.messages VALUES (12, '\x5156f1831ef91023ca29363ae406ad5a92a8fe2454ad47cd9de308f2b1ec651d', 8, 'staff', 'c2@example.com', '1799069554929196140.2.16025@shop.example', 1799069554929196, 'tester', 'help@shop.example', 'Re: Cold 2', 'Hold the switch down.', 0, 'outbox', '1799069554929196140.2.16025@shop.example', '{"message_id":"1799069554929196140.2.16025@shop.example","references":["n2@example.com"],"to":["c2@example.com"],"cc":["boss2@example.com"]}', NULL);
INSERT INTO public.messages VALUES (13, '\x5156cc0fb090aa0fa4169aaa42e93baa00508dd2dd68e8e5f8b0ebaf6f29bfb2', 13, 'customer', 'ines@example.com', 'new-1799069555013560969', 1799069555013560, NULL, 'ines@example.com', 'Part', '', 0, 'new mail', NULL, NULL, NULL);
INSERT INTO public.messages VALUES (14, '\x51568d99b3cc388d5d2382fa3e6a027f542b8111e3b3e589bb521f69a1e65676', 13, 'staff', 'ines@example.com', '1799069555023216290.5.16037@shop.example', 1799069555023216, 'tester', 'help@shop.example', 'Part', 'Your part is here.', 0, 'outbox', '1799069555023216290.5.16037@shop.example', '{"message_id":"1799069555023216290.5.16037@shop.example","references":[],"to":["ines@example.com"],"cc":[]}', NULL);
INSERT INTO public.originals VALUES (1, '\x46726f6d3a20496e657320526f7468203c696e6573406578616d706c652e636f6d3e0a546f3a2068656c704073686f702e6578616d706c650a446174653a2032204d617220323032362030393a3030202b303030300a4d6573736167652d49443a203c7130406578616d706c652e636f6d3e0a5375626a6563743a204b6574746c6520300a0a4d79206b6574746c6520646f6573206e6f7420686561742e0a0a53656e742066726f6d206d79206950686f6e650a');
INSERT INTO public.originals VALUES (2, '\x46726f6d3a2053686f70203c68656c704073686f702e6578616d706c653e0a546f3a20696e6573406578616d706c652e636f6d0a446174653a2032204d617220323032362031303a3030202b303030300a4d6573736167652d49443a203c72304073686f702e6578616d706c653e0a496e2d5265706c792d546f3a203c7130406578616d706c652e636f6d3e0a5375626a6563743a2052653a204b6574746c6520300a0a506c6561736520636865636b20746865206675736520696e2074686520706c75672e0a0a2d2d200a5468652053686f700a0a4f6e2032204d617220323032362c20496e657320526f74682077726f74653a0a3e204d79206b6574746c6520646f6573206e6f7420686561742e0a');
INSERT INTO public.originals VALUES (3, '\x46726f6d3a204f6d6172204461686c203c6f6d6172406578616d706c652e636f6d3e0a546f3a2068656c704073686f702e6578616d706c650a446174653a2033204d617220323032362030393a3030202b303030300a4d6573736167652d49443a203c7131406578616d706c652e636f6d3e0a5375626a6563743a204b6574746c6520310a0a546865206c696420646f6573206e6f7420636c6f73652e0a0a53656e742066726f6d206d79206950686f6e650a');
INSERT INTO public.originals VALUES (4, '\x46726f6d3a2053686f70203c68656c704073686f702e6578616d706c653e0a546f3a206f6d6172406578616d706c652e636f6d0a446174653a2033204d617220323032362031303a3030202b303030300a4d6573736167652d49443a203c72314073686f702e6578616d706c653e0a496e2d5265706c792d546f3a203c7131406578616d706c652e636f6d3e0a5375626a6563743a2052653a204b6574746c6520310a0a507265737320746865206c696420756e74696c20697420636c69636b732e0a0a2d2d200a5468652053686f700a0a4f6e2033204d617220323032362c204f6d6172204461686c2077726f74653a0a3e20546865206c696420646f6573206e6f7420636c6f73652e0a');
INSERT INTO public.originals VALUES (7, '\x46726f6d3a206331406578616d706c652e636f6d0a546f3a2068656c704073686f702e6578616d706c650a43633a20626f737331406578616d706c652e636f6d0a446174653a20312041707220323032362030393a3030202b303030300a4d6573736167652d49443a203c6e31406578616d706c652e636f6d3e0a5375626a6563743a20436f6c6420310a0a4d79206b6574746c6520737461797320636f6c642c206e756d62657220312e0a');
INSERT INTO public.originals VALUES (8, '\x46726f6d3a206332406578616d706c652e636f6d0a546f3a2068656c704073686f702e6578616d706c650a43633a20626f737332406578616d706c652e636f6d0a446174653a20322041707220323032362030393a3030202b303030300a4d6573736167652d49443a203c6e32406578616d706c652e636f6d3e0a5375626a6563743a20436f6c6420320a0a4d79206b6574746c6520737461797320636f6c642c206e756d62657220322e0a');
INSERT INTO public.originals VALUES (9, '\x46726f6d3a206333406578616d706c652e636f6d0a546f3a2068656c704073686f702e6578616d706c650a43633a20626f737333406578616d706c652e636f6d0a446174653a20332041707220323032362030393a3030202b303030300a4d6573736167652d49443a203c6e33406578616d706c652e636f6d3e0a5375626a6563743a20436f6c6420330a0a4d79206b6574746c6520737461797320636f6c642c206e756d62657220332e0a');
INSERT INTO public.originals VALUES (10, '\x46726f6d3a206334406578616d706c652e636f6d0a546f3a2068656c704073686f702e6578616d706c650a43633a20626f737334406578616d706c652e636f6d0a446174653a20342041707220323032362030393a3030202b303030300a4d6573736167652d49443a203c6e34406578616d706c652e636f6d3e0a5375626a6563743a20436f6c6420340a0a4d79206b6574746c6520737461797320636f6c642c206e756d62657220342e0a');
INSERT INTO public.outbox VALUES (1, 11, 4, 'saved', 1799069554247661, '87435864e14f87e1', '20270104-133234-247661-1.eml', '{"text":"Try another socket.","basis":{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Please check the fuse in the plug.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":34}}]}],"general_holds":[]},"sources":[1]},"borrowed":[{"gap":"space","text":"Press the lid until it clicks.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":30}}]}],"options":{"to":"c1@example.com","cc":"boss1@example.com","learn":true,"use_until":null,"follow_up":null,"attachments":[]}}', '\x46726f6d3a2068656c704073686f702e6578616d706c650d0a5375626a6563743a2052653a20436f6c6420310d0a446174653a204d6f6e2c203034204a616e20323032372031333a33323a3334202b303030300d0a4d6573736167652d49443a203c313739393036393535343234373636313136332e312e31353937304073686f702e6578616d706c653e0d0a582d5265706c796465736b2d49643a20313739393036393535343234373636313136332e312e31353937304073686f702e6578616d706c650d0a546f3a206331406578616d706c652e636f6d0d0a43633a20626f737331406578616d706c652e636f6d0d0a496e2d5265706c792d546f3a203c6e31406578616d706c652e636f6d3e0d0a5265666572656e6365733a203c6e31406578616d706c652e636f6d3e0d0a4d494d452d56657273696f6e3a20312e300d0a436f6e74656e742d547970653a20746578742f706c61696e3b20636861727365743d7574662d380d0a436f6e74656e742d5472616e736665722d456e636f64696e673a20376269740d0a0d0a54727920616e6f7468657220736f636b65742e0d0a0d0a4f6e20323032362d30342d30312030393a30302c206331406578616d706c652e636f6d2077726f74653a0d0a3e204d79206b6574746c6520737461797320636f6c642c206e756d62657220312e0d0a', NULL, '1799069554247661163.1.15970@shop.example', NULL, 0, NULL, NULL);
INSERT INTO public.outbox VALUES (4, 12, 5, 'queued', 1799069554929196, '87435864e14f87e1', '20270104-133234-929196-2.eml', '{"text":"Hold the switch down.","basis":{"method":"doc-ret","reply":{"sentences":[{"gap":"space","text":"Try another socket.","unfilled":[],"marks":[{"hold":"said-once","range":{"start":0,"end":19}}]}],"general_holds":[]},"sources":[4]},"borrowed":[],"options":{"to":"c2@example.com","cc":"boss2@example.com","learn":true,"use_until":null,"follow_up":null,"attachments":[]}}', '\x46726f6d3a2068656c704073686f702e6578616d706c650d0a5375626a6563743a2052653a20436f6c6420320d0a446174653a204d6f6e2c203034204a616e20323032372031333a33323a3334202b303030300d0a4d6573736167652d49443a203c313739393036393535343932393139363134302e322e31363032354073686f702e6578616d706c653e0d0a582d5265706c796465736b2d49643a20313739393036393535343932393139363134302e322e31363032354073686f702e6578616d706c650d0a546f3a206332406578616d706c652e636f6d0d0a43633a20626f737332406578616d706c652e636f6d0d0a496e2d5265706c792d546f3a203c6e32406578616d706c652e636f6d3e0d0a5265666572656e6365733a203c6e32406578616d706c652e636f6d3e0d0a4d494d452d56657273696f6e3a20312e300d0a436f6e74656e742d547970653a20746578742f706c61696e3b20636861727365743d7574662d380d0a436f6e74656e742d5472616e736665722d456e636f64696e673a20376269740d0a0d0a486f6c64207468652073776974636820646f776e2e0d0a0d0a4f6e20323032362d30342d30322030393a30302c206332406578616d706c652e636f6d2077726f74653a0d0a3e204d79206b6574746c6520737461797320636f6c642c206e756d62657220322e0d0a', '["c2@example.com","boss2@example.com"]', '1799069554929196140.2.16025@shop.example', NULL, 0, NULL, NULL);
INSERT INTO public.outbox VALUES (5, 14, NULL, 'queued', 1799069555023216, '87435864e14f87e1', '20270104-133235-023216-5.eml', '{"text":"Your part is here.","basis":{"method":null,"reply":{"sentences":[],"general_holds":[]},"sources":[]},"borrowed":[],"options":{"to":"ines@example.com","cc":"","learn":false,"use_until":null,"follow_up":null,"attachments":[]}}', '\x46726f6d3a2068656c704073686f702e6578616d706c650d0a5375626a6563743a20506172740d0a446174653a204d6f6e2c203034204a616e20323032372031333a33323a3335202b303030300d0a4d6573736167652d49443a203c313739393036393535353032333231363239302e352e31363033374073686f702e6578616d706c653e0d0a582d5265706c796465736b2d49643a20313739393036393535353032333231363239302e352e31363033374073686f702e6578616d706c650d0a546f3a20696e6573406578616d706c652e636f6d0d0a4d494d452d56657273696f6e3a20312e300d0a436f6e74656e742d547970653a20746578742f706c61696e3b20636861727365743d7574662d380d0a436f6e74656e742d5472616e736665722d456e636f64696e673a20376269740d0a0d0a596f7572207061727420697320686572652e0d0a', '["ines@example.com"]', '1799069555023216290.5.16037@shop.example', NULL, 0, NULL, NULL);
INSERT INTO public.pairs VALUES (1, '\x50229fd6732f91639744523049d53a587b3aa07fdb2645eaaf555988655a47df', 1, 2, 'imported', 1, 0, NULL);
INSERT INTO public.pairs VALUES (2, '\x50236ca429bb89d67fbeaaae118fec5be325a0afee15d2acb2a3d23431c2045f', 3, 4, 'imported', 1, 0, NULL);
INSERT INTO public.pairs VALUES (4, '\x50404417524a4ff5d30adf6a7ad96dfe82a98e8c03f4a9dea8a39551a2756388', 7, 11, 'written', NULL, 0, NULL);
INSERT INTO public.pairs VALUES (5, '\x504165684d319b9791aec209f670d4f7065c7bcf6ee4f1d386ac3db158d65afa', 8, 12, 'written', NULL, 0, NULL);
INSERT INTO public.requests VALUES (3, 9, 'open', 0, 3, 1775206800000000, NULL, NULL, NULL, NULL, NULL, 0, 0, 0);
INSERT INTO public.requests VALUES (1, 7, 'answered', 1, 4, 1775034000000000, 'tester', NULL, NULL, NULL, NULL, 0, 0, 1);
INSERT INTO public.requests VALUES (4, 10, 'escalated', 1, 9, 1775293200000000, 'tester', NULL, NULL, NULL, NULL, 0, 0, 0);
INSERT INTO public.requests VALUES (2, 8, 'answered', 1, 13, 1775120400000000, 'tester', NULL, NULL, NULL, NULL, 0, 0, 1);
INSERT INTO public.requests VALUES (5, 13, 'answered', 1, 16, 1799069555013560, 'tester', NULL, NULL, NULL, NULL, 0, 0, 1);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.blocked_senders
    ADD CONSTRAINT blocked_senders_pkey PRIMARY KEY (correspondent);
ALTER TABLE ONLY public.corrections
    ADD CONSTRAINT corrections_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.drafts
    ADD CONSTRAINT drafts_pkey PRIMARY KEY (request, operator);
ALTER TABLE ONLY public.erased
    ADD CONSTRAINT erased_pkey PRIMARY KEY (identity);
ALTER TABLE ONLY public.erased_requests
    ADD CONSTRAINT erased_requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.fetched
    ADD CONSTRAINT fetched_pkey PRIMARY KEY (identity);
ALTER TABLE ONLY public.folders
    ADD CONSTRAINT folders_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.health
    ADD CONSTRAINT health_pkey PRIMARY KEY (task);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.log
    ADD CONSTRAINT log_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_identity_key UNIQUE (identity);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.originals
    ADD CONSTRAINT originals_pkey PRIMARY KEY (message);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (decision);
ALTER TABLE ONLY public.pairs
    ADD CONSTRAINT pairs_identity_key UNIQUE (identity);
ALTER TABLE ONLY public.pairs
    ADD CONSTRAINT pairs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ratings
    ADD CONSTRAINT ratings_pkey PRIMARY KEY (decision, method, operator);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_message_key UNIQUE (message);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
CREATE INDEX decisions_by_request ON public.decisions USING btree (request);
CREATE INDEX decisions_by_time ON public.decisions USING btree (action, made_at);
CREATE INDEX log_removals ON public.log USING btree ("position") WHERE ((pair IS NULL) AND (correction IS NULL));
CREATE INDEX messages_by_conversation ON public.messages USING btree (conversation);
CREATE INDEX messages_by_correspondent ON public.messages USING hash (correspondent) WHERE (correspondent IS NOT NULL);
CREATE INDEX messages_by_mail_id ON public.messages USING hash (mail_id) WHERE (mail_id IS NOT NULL);
CREATE INDEX outbox_by_attempt ON public.outbox USING btree (tried_at);
CREATE INDEX outbox_by_mail_id ON public.outbox USING hash (mail_id);
CREATE INDEX outbox_by_message ON public.outbox USING btree (message);
CREATE INDEX outbox_by_sent_as ON public.outbox USING hash (sent_as);
CREATE INDEX outbox_by_state ON public.outbox USING btree (state, due_at);
CREATE INDEX pairs_by_reply ON public.pairs USING btree (reply);
CREATE INDEX pairs_by_request ON public.pairs USING btree (request);
CREATE INDEX requests_by_claim ON public.requests USING btree (claimed_until) WHERE (claimed_until IS NOT NULL);
CREATE INDEX requests_by_merge ON public.requests USING btree (merged_into) WHERE (merged_into IS NOT NULL);
CREATE INDEX requests_by_return ON public.requests USING btree (returns_at) WHERE (returns_at IS NOT NULL);
CREATE INDEX requests_by_revision ON public.requests USING btree (revision);
CREATE INDEX requests_by_status ON public.requests USING btree (status, revision);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_request_fkey FOREIGN KEY (request) REFERENCES public.requests(id) DEFERRABLE;
ALTER TABLE ONLY public.drafts
    ADD CONSTRAINT drafts_request_fkey FOREIGN KEY (request) REFERENCES public.requests(id) DEFERRABLE;
ALTER TABLE ONLY public.originals
    ADD CONSTRAINT originals_message_fkey FOREIGN KEY (message) REFERENCES public.messages(id) ON DELETE CASCADE DEFERRABLE;
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_decision_fkey FOREIGN KEY (decision) REFERENCES public.decisions(id) DEFERRABLE;
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_message_fkey FOREIGN KEY (message) REFERENCES public.messages(id) DEFERRABLE;
ALTER TABLE ONLY public.pairs
    ADD CONSTRAINT pairs_batch_fkey FOREIGN KEY (batch) REFERENCES public.batches(id) DEFERRABLE;
ALTER TABLE ONLY public.pairs
    ADD CONSTRAINT pairs_reply_fkey FOREIGN KEY (reply) REFERENCES public.messages(id) DEFERRABLE;
ALTER TABLE ONLY public.pairs
    ADD CONSTRAINT pairs_request_fkey FOREIGN KEY (request) REFERENCES public.messages(id) DEFERRABLE;
ALTER TABLE ONLY public.ratings
    ADD CONSTRAINT ratings_decision_fkey FOREIGN KEY (decision) REFERENCES public.decisions(id) ON DELETE CASCADE DEFERRABLE;
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_merged_into_fkey FOREIGN KEY (merged_into) REFERENCES public.requests(id) DEFERRABLE;
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_message_fkey FOREIGN KEY (message) REFERENCES public.messages(id) DEFERRABLE;
