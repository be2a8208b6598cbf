//! Where a run happens: the machine and the CI job.

use crate::journal::redact::masked;
use crate::journal::{CiRun, Platform};

pub fn platform() -> Platform {
    let info = os_info::get();
    let os = std::env::consts::OS;
    #[cfg(windows)]
    let os = if super::process::is_wine() {
        "wine"
    } else {
        os
    };
    Platform {
        os: os.to_owned(),
        version: format!("{} {}", info.os_type(), info.version()),
        arch: std::env::consts::ARCH.to_owned(),
    }
}

pub fn ci() -> Option<CiRun> {
    let var = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let github_url = || {
        let (server, repository) = (var("GITHUB_SERVER_URL")?, var("GITHUB_REPOSITORY")?);
        let id = var("GITHUB_RUN_ID")?;
        Some(format!("{server}/{repository}/actions/runs/{id}"))
    };
    // Not `JENKINS_URL`: a server may lack it, and a developer's shell may have it for Jenkins's CLI.
    let is_jenkins = || var("BUILD_TAG").is_some_and(|tag| tag.starts_with("jenkins-"));
    let (provider, id, url) = if var("GITHUB_ACTIONS").is_some() {
        ("github", var("GITHUB_RUN_ID"), github_url())
    } else if var("GITLAB_CI").is_some() {
        ("gitlab", var("CI_JOB_ID"), var("CI_JOB_URL"))
    } else if is_jenkins() {
        ("jenkins", var("BUILD_TAG"), var("BUILD_URL"))
    } else {
        var("CI").map(|_| ("unknown", None, None))?
    };
    Some(CiRun {
        provider: provider.to_owned(),
        id,
        url: url.map(without_credentials),
    })
}

fn without_credentials(address: String) -> String {
    let anonymous = url::Url::parse(&address).ok().and_then(|mut url| {
        let has_login = !url.username().is_empty() || url.password().is_some();
        url.set_password(None).and(url.set_username("")).ok()?;
        has_login.then(|| url.into())
    });
    masked(&anonymous.unwrap_or(address)).into_owned()
}
