-- Topics and alarms read the newest conversations, again with each arrival.
CREATE INDEX first_messages_by_time ON messages (written_at, id)
    WHERE author = 'customer' AND follow_up = 0;
