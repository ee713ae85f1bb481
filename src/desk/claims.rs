//! Who is working on a request now, and whose it is.

use jiff::{SignedDuration, Timestamp};

use super::{Desk, RequestId, Result};
use crate::store::Transaction;

/// How long a claim outlives its last renewal.
pub const CLAIM_TERM: SignedDuration = SignedDuration::from_secs(30);

impl Desk {
    /// Claims a request or renews the claim, so that colleagues cannot answer or move it. Says
    /// false if it is finished, or if a colleague has it.
    pub async fn claim(&self, id: RequestId, now: Timestamp) -> Result<bool> {
        let mut transaction = self.store.begin().await?;
        let is_claimed = transaction.claim(id, &self.operator, now, now + CLAIM_TERM).await?;
        if is_claimed {
            transaction.commit().await?;
        }
        Ok(is_claimed)
    }

    /// Ends this operator's claim.
    pub async fn release(&self, id: RequestId) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        transaction.release_claim(id, &self.operator).await?;
        Ok(transaction.commit().await?)
    }

    /// Makes a request this operator's and claims it. Returns the colleague who was working on it.
    pub async fn take_over(&self, id: RequestId) -> Result<Option<String>> {
        let mut transaction = self.store.begin().await?;
        let now = Timestamp::now();
        let other_claimant = self.other_claimant(&mut transaction, id, now).await?;
        // As if every other claim had lapsed.
        transaction.claim(id, &self.operator, Timestamp::MAX, now + CLAIM_TERM).await?;
        transaction.set_owner(id, Some(&self.operator)).await?;
        transaction.commit().await?;
        Ok(other_claimant)
    }

    /// Gives a request to an operator, or to nobody. This operator's claim on it ends.
    pub async fn assign(&self, id: RequestId, operator: Option<&str>) -> Result<()> {
        let mut transaction = self.store.begin().await?;
        transaction.set_owner(id, operator.map(str::trim).filter(|name| !name.is_empty())).await?;
        transaction.release_claim(id, &self.operator).await?;
        Ok(transaction.commit().await?)
    }

    /// The colleague who is working on a request.
    pub(super) async fn other_claimant(
        &self,
        transaction: &mut Transaction,
        id: RequestId,
        now: Timestamp,
    ) -> Result<Option<String>> {
        Ok(transaction.claimant(id, now).await?.filter(|name| *name != self.operator))
    }
}
