//! Who is working on a request now, and whose it is.

use jiff::{SignedDuration, Timestamp};

use super::{Desk, Operation, RequestId, Result};

/// How long a claim outlives its last renewal.
pub const CLAIM_TERM: SignedDuration = SignedDuration::from_secs(30);

impl Desk {
    /// Claims a request or renews the claim, so that colleagues cannot answer or move it. Says
    /// false if it is finished, or if a colleague has it.
    pub async fn claim(&self, id: RequestId, now: Timestamp) -> Result<bool> {
        Ok(self.store.claim(id, &self.operator, now, now + CLAIM_TERM).await?)
    }

    /// Ends this operator's claim.
    pub async fn release(&self, id: RequestId) -> Result<()> {
        Ok(self.store.release_claim(id, &self.operator).await?)
    }

    /// Makes a request this operator's and claims it. Returns the colleague who was working on it.
    pub async fn take_over(&self, id: RequestId) -> Result<Option<String>> {
        let mut transaction = self.store.begin().await?;
        let now = Timestamp::now();
        let claimant = transaction.claimant(id, now).await?;
        transaction.seize_claim(id, &self.operator, now + CLAIM_TERM).await?;
        transaction.set_owner(id, Some(&self.operator)).await?;
        transaction.commit().await?;
        Ok(claimant.filter(|name| *name != self.operator))
    }

    /// Gives a request to an operator, or to nobody. This operator's claim on it ends.
    pub async fn assign(&self, id: RequestId, operator: Option<&str>) -> Result<()> {
        let operation = Operation::Assign(operator.map(str::to_owned));
        self.bulk().relabel(vec![(id, &operation)]).await.map(drop)
    }
}
