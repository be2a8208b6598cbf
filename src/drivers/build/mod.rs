//! The `build` action: runs javac, Maven or Gradle between two snapshots of its output.

mod class_archive;
mod daemons;
mod downloads;
mod gradle;
mod invocation;
mod javac;
mod jvm_options;
mod locate;
mod maven;
mod user;

use super::process::{Finished, Launch};
use super::snapshot::{Roots, Snapshot};
use super::{Drivers, Host, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::build::{Built, Versions};
use crate::suite::actions::build::{BuildAction, Request, Tool};
use invocation::{Context, Invocation};
use locate::Program;
use std::path::Path;
use std::time::Duration;
use user::{Env, User};

/// What a lane's builds have in common.
#[derive(Default)]
pub struct Builds {
    scripts: locate::Scripts,
    daemons: daemons::Daemons,
}

impl Perform for BuildAction {
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: Request,
        terms: Terms<'_>,
    ) -> Result<Built, Fault> {
        drivers
            .builds
            .perform(&drivers.host, request, terms.limit)
            .await
    }
}

impl Builds {
    async fn perform(
        &self,
        host: &Host,
        request: Request,
        limit: Duration,
    ) -> Result<Built, Fault> {
        let dir = host.path(&request.dir);
        if !dir.is_dir() {
            return Err(Fault::io("build in", &dir, "no such folder"));
        }
        let jdk = locate::installed(host, "javac")?;
        let context = Context {
            dir: &dir,
            private: &host.folders.private,
            jdk: Path::new(&jdk.home),
            user: &User::current(),
        };
        let (program, invocation) = self.prepare(host, &request, &context, limit).await?;
        let name = name(&request.tool);
        let launch = |argv: &[&[String]]| Launch {
            cwd: Some(dir.clone()),
            env: invocation.env.clone().into_iter().collect(),
            ..Launch::new(name, argv.concat())
        };
        let _repository_lock = match request.tool {
            Tool::Javac(_) => None,
            Tool::Maven => Some(maven::lock(&program.version, &request.args, limit).await?),
            Tool::Gradle { .. } => {
                // From `work`, in case the suite has removed the project by then.
                let stop = Launch {
                    cwd: None,
                    ..launch(&[&program.argv, &["--stop".to_owned()]])
                };
                self.daemons.remember(&program.version, stop);
                None
            }
        };

        let roots = roots(&request);
        let snapshot = || Snapshot::within(limit, &host.disk, &dir, &roots);
        let before = snapshot().await?;
        let build = launch(&[
            &request.wrapper,
            &program.argv,
            &invocation.args,
            &request.args,
        ]);
        let finished = host.output(build, limit).await?;
        if let Some(cache) = &invocation.cache
            && finished.exit != Some(0)
        {
            rule_out_this_machine(
                &finished,
                &format!("{name} {}", program.version),
                &jdk.version,
                cache,
            )?;
        }
        let succeeded = finished.exit == Some(0);
        let output = finished.reply(limit)?;
        Ok(Built {
            output,
            changes: snapshot().await?.changes_since(&before, succeeded)?,
            versions: Versions {
                tool: program.version,
                jdk: jdk.version,
            },
        })
    }

    async fn prepare(
        &self,
        host: &Host,
        request: &Request,
        context: &Context<'_>,
        limit: Duration,
    ) -> Result<(Program, Invocation), Fault> {
        let env: Env = request
            .env
            .iter()
            .map(|(name, value)| (name.clone(), value.0.clone()))
            .collect();
        let (invocation, script) = match &request.tool {
            Tool::Javac(javac) => {
                let mut invocation = javac::prepare(context, javac, &env)?;
                // The step's own options for the JVM may not fit the archive, and it would say so.
                let is_plain =
                    env.is_empty() && request.args.iter().all(|arg| !arg.starts_with("-J"));
                if is_plain {
                    let jdk = locate::installed(host, "javac")?;
                    let option = tokio::task::spawn_blocking(move || class_archive::option(&jdk));
                    invocation.args.splice(..0, option.await.ok().flatten());
                }
                (invocation, None)
            }
            Tool::Maven => (maven::prepare(context, &env), Some(locate::MVNW)),
            Tool::Gradle { daemon } => (
                gradle::prepare(context, &env, *daemon)?,
                Some(locate::GRADLEW),
            ),
        };
        if let Some(script) = script
            && let Some(own) = self
                .scripts
                .find(host, &script, context, &invocation, limit)
                .await?
        {
            return Ok((own, invocation));
        }
        Ok((
            locate::installed(host, name(&request.tool))?.into(),
            invocation,
        ))
    }

    pub async fn shutdown(&self, host: &Host) {
        self.daemons
            .stop(host, &gradle::registry(&host.folders.private))
            .await;
    }
}

fn name(tool: &Tool) -> &'static str {
    match tool {
        Tool::Javac(_) => "javac",
        Tool::Maven => "maven",
        Tool::Gradle { .. } => "gradle",
    }
}

fn roots(request: &Request) -> Roots {
    match (&request.outputs, &request.tool) {
        (Some(named), _) => Roots::Named(named.clone()),
        (None, Tool::Javac(javac)) => Roots::Named(vec![javac.output.clone()]),
        (None, Tool::Maven) => Roots::EveryFolder("target"),
        (None, Tool::Gradle { .. }) => Roots::EveryFolder("build"),
    }
}

/// A build that this machine could not run exits like one that failed, but must not pass for one.
fn rule_out_this_machine(
    build: &Finished,
    tool: &str,
    jdk: &str,
    cache: &Path,
) -> Result<(), Fault> {
    if let Some(words) = downloads::missing(&build.stdout, &build.stderr) {
        return Err(Fault::could_not_run(format!(
            "{tool} needs a download that is not in {}; run once with the network to fill that \
             cache. It said: {words}",
            cache.display()
        )));
    }
    let release = jdk
        .split(['.', '-'])
        .next()
        .and_then(|release| release.parse::<u16>().ok());
    let own_classes = release.map(|release| {
        format!(
            "Unsupported class file major version {}",
            u32::from(release) + 44
        )
    });
    if own_classes.is_some_and(|sign| build.stderr.contains(&sign) || build.stdout.contains(&sign))
    {
        return Err(Fault::could_not_run(format!(
            "{tool} or one of its plugins is too old for JDK {jdk}; upgrade it, or set JAVA_HOME \
             to an older JDK"
        )));
    }
    Ok(())
}
