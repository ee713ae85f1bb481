//! The IMAP accounts that a desk works from.

use sqlx::{query, query_scalar};

use super::{Result, Store, Transaction};

impl Store {
    /// The accounts that have been accepted.
    pub async fn accounts(&self) -> Result<Vec<String>> {
        Ok(query_scalar("SELECT account FROM mailboxes ORDER BY 1").fetch_all(&self.pool).await?)
    }

    /// The name of any folder that has been read, with its account.
    pub async fn some_folder(&self) -> Result<Option<String>> {
        Ok(query_scalar("SELECT MIN(name) FROM folders").fetch_one(&self.pool).await?)
    }
}

impl Transaction {
    /// Accepts an account. Says whether it is new.
    pub async fn accept_account(&mut self, account: &str) -> Result<bool> {
        let insert = query("INSERT INTO mailboxes (account) VALUES ($1) ON CONFLICT DO NOTHING");
        Ok(insert.bind(account).execute(&mut *self.sql).await?.rows_affected() == 1)
    }

    /// Has the folders whose names begin with `prefix` met as new ones, and gives up filing what
    /// was sent before.
    pub async fn start_mailbox_afresh(&mut self, prefix: &str) -> Result<()> {
        let forget = query("DELETE FROM folders WHERE SUBSTR(name, 1, LENGTH($1)) = $1");
        forget.bind(prefix).execute(&mut *self.sql).await?;
        let file = query("UPDATE outbox SET state = 'filed' WHERE state = 'sent'");
        file.execute(&mut *self.sql).await?;
        Ok(())
    }
}
