//! Named leases: work that only one process may do at a time, on whichever machine.

use jiff::Timestamp;
use sqlx::query;

use super::{Result, Store, columns::micros, due::horizon};

impl Store {
    /// Takes or renews a lease, unless another holder's has yet to expire and was not taken by a
    /// wrong clock. Says whether `holder` now has it.
    pub async fn take_lease(
        &self,
        name: &str,
        holder: &str,
        now: Timestamp,
        until: Timestamp,
    ) -> Result<bool> {
        let sql = "INSERT INTO leases (name, holder, expires_at) VALUES ($1, $2, $3)
            ON CONFLICT (name) DO UPDATE SET holder = $2, expires_at = $3
            WHERE leases.holder = $2 OR leases.expires_at <= $4 OR leases.expires_at > $5";
        let statement = query(sql).bind(name).bind(holder).bind(micros(until)).bind(micros(now));
        Ok(statement.bind(horizon(until)).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Gives a lease up, if `holder` still has it.
    pub async fn release_lease(&self, name: &str, holder: &str) -> Result<()> {
        let sql = "DELETE FROM leases WHERE name = $1 AND holder = $2";
        query(sql).bind(name).bind(holder).execute(&self.pool).await?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_lease_has_one_holder_until_it_expires_or_is_given_up() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_sqlite(&folder.path().join("desk.sqlite")).await.unwrap();
        let at = |second| Timestamp::from_second(second).unwrap();
        let take = async |holder, now| {
            store.take_lease("send", holder, at(now), at(now + 60)).await.unwrap()
        };
        assert!(take("a", 0).await && take("a", 30).await);
        assert!(!take("b", 89).await && take("b", 90).await);
        store.release_lease("send", "a").await.unwrap();
        assert!(!take("d", 92).await);
        store.release_lease("send", "b").await.unwrap();
        assert!(take("d", 92).await);
        assert!(take("ahead", 86_400).await && take("d", 93).await);
    }
}
