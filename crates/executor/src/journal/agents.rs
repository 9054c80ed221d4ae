//! Agents: a name, the hash of a token, and a scope.

use alloy_primitives::B256;
use rusqlite::types::FromSqlError;
use rusqlite::{Row, params};

use super::stored::{Json, StoredScope};
use super::{Journal, JournalResult};
use crate::model::{Agent, AgentScope};

impl Journal {
    /// Returns `false` if the name is taken. A revoked agent keeps its name, and so its history.
    pub fn add_agent(&self, name: &str, token_hash: B256, scope: AgentScope) -> JournalResult<bool> {
        let sql = "INSERT OR IGNORE INTO agents (name, token_hash, scope) VALUES (?, ?, ?)";
        Ok(self.run(sql, params![name, token_hash.as_slice(), Json(StoredScope::from(scope))])? == 1)
    }

    pub fn save_agent(&self, agent: &Agent) -> JournalResult<()> {
        let sql = "UPDATE agents SET scope = ?, revoked = revoked OR ? WHERE name = ?";
        self.run(sql, params![Json(StoredScope::from(agent.scope.clone())), agent.revoked, agent.name]).map(drop)
    }

    pub fn agent(&self, name: &str) -> JournalResult<Option<Agent>> {
        self.one("SELECT * FROM agents WHERE name = ?", params![name], read)
    }

    pub fn agent_with_token(&self, token_hash: B256) -> JournalResult<Option<Agent>> {
        self.one("SELECT * FROM agents WHERE token_hash = ?", params![token_hash.as_slice()], read)
    }

    pub fn agents(&self) -> JournalResult<Vec<Agent>> {
        self.all("SELECT * FROM agents ORDER BY name", &[], read)
    }
}

fn read(row: &Row) -> rusqlite::Result<Agent> {
    let Json(scope): Json<StoredScope> = row.get("scope")?;
    let scope = AgentScope::try_from(scope).map_err(|problem| FromSqlError::Other(problem.into()))?;
    Ok(Agent { name: row.get("name")?, scope, revoked: row.get("revoked")? })
}
