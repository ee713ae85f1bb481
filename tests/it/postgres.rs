//! A PostgreSQL server of its own, on loopback and in a temporary folder.

use std::{
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

pub const PASSWORD: &str = "p@ss &w%rd+";

pub struct Postgres {
    folder: TempDir,
    port: u16,
    is_root: bool,
}

/// Debian keeps the server's programs off the path.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found = versions.map(|version| version.path().join("bin").join(name)).max();
    found.unwrap_or_else(|| name.into())
}

impl Postgres {
    /// It takes a password, and offers TLS with a certificate for 127.0.0.1.
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
        let server = Self { folder: tempfile::tempdir().unwrap(), port, is_root };
        let folder = server.folder.path();
        fs::write(folder.join("password"), PASSWORD).unwrap();
        if is_root {
            assert!(
                Command::new("chown")
                    .args(["-R", "postgres"])
                    .arg(folder)
                    .status()
                    .unwrap()
                    .success()
            );
        }
        server.run(
            &program("initdb"),
            "-D data -U desk -E UTF8 --no-sync -A scram-sha-256 --pwfile password",
        );
        server.run(
            Path::new("openssl"),
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
             -keyout data/server.key -out data/server.crt",
        );
        let settings = format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nssl = on"
        );
        fs::write(folder.join("data/postgresql.conf"), settings).unwrap();
        server.resume();
        server
    }

    pub fn url(&self) -> String {
        let certificate = self.folder.path().join("data/server.crt");
        let tls = format!("sslmode=verify-full&sslrootcert={}", certificate.display());
        format!("postgres://desk@127.0.0.1:{}/postgres?{tls}", self.port)
    }

    /// The settings of a desk that uses it.
    pub fn settings(&self) -> String {
        let url = self.url();
        format!("[desk]\ndatabase = '{url}'\ndatabase_password_command = \"echo '{PASSWORD}'\"\n")
    }

    /// Stops it as a crash would.
    pub fn crash(&self) {
        self.run(&program("pg_ctl"), "stop -D data -m immediate");
    }

    /// Has it keep its connections and answer none, until the result is dropped.
    #[allow(dead_code, reason = "the load benchmark shares this file")]
    pub fn freeze(&self) -> Frozen {
        let file = fs::read_to_string(self.folder.path().join("data/postmaster.pid")).unwrap();
        let frozen = Frozen(file.lines().next().unwrap().to_owned());
        frozen.signal("STOP");
        frozen
    }

    pub fn resume(&self) {
        self.run(&program("pg_ctl"), "start -D data -l log -t 300");
    }

    /// The server refuses to run as root.
    fn command(&self, program: &Path, words: &str) -> Command {
        let mut command = Command::new(if self.is_root { Path::new("runuser") } else { program });
        if self.is_root {
            command.args(["-u", "postgres", "--"]).arg(program);
        }
        command.args(words.split_whitespace()).current_dir(self.folder.path());
        command
    }

    fn run(&self, program: &Path, words: &str) {
        let output = self.command(program, words).output().expect("PostgreSQL is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

/// The id of a stopped server's first process.
pub struct Frozen(String);

impl Frozen {
    fn signal(&self, name: &str) {
        let script = "kill -$0 $1 $(pgrep -P $1)";
        Command::new("sh").args(["-c", script, name, &self.0]).status().unwrap();
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        self.signal("CONT");
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.command(&program("pg_ctl"), "stop -D data -m immediate").output().ok();
    }
}
