//! The `build` action: runs javac, Maven or Gradle between two snapshots of its output.

mod class_archive;
mod class_cache;
mod daemons;
mod downloads;
mod gradle;
mod invocation;
mod javac;
pub mod jdk;
mod jvm_options;
mod locate;
mod maven;
mod settings;
mod user;

pub(super) use gradle::{present, replace};
pub(super) use user::User;

use super::process::{Finished, Launch};
use super::snapshot::{Roots, Snapshot};
use super::{Drivers, Host, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::build::{Built, Versions};
use crate::journal::replies::command::Output;
use crate::suite::actions::build::{BuildAction, Request, Tool};
use invocation::{Context, Invocation};
use locate::Program;
use std::path::{Path, PathBuf};
use std::time::Duration;
use user::Env;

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
        let jdk = jdk::of_lane(host)?;
        let jvm_logs = matches!(request.tool, Tool::Maven)
            .then(jdk::log_folder)
            .transpose()?;
        let context = Context {
            dir: &dir,
            private: &host.folders.private,
            jdk: Some(Path::new(&jdk.home)),
            jvm_logs: jvm_logs.as_ref().map(|folder| folder.path()),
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
        let cached = match &request.tool {
            Tool::Javac(javac) if javac.cache => class_cache::Entry::of(&jdk, &dir, javac),
            _ => None,
        };
        if cached.as_ref().is_some_and(|entry| entry.restore().is_ok()) {
            return Ok(Built {
                output: Output {
                    exit: MaybeRedacted::Plain(0),
                    stdout: Some(String::new()),
                    stderr: Some(String::new()),
                    cut: Vec::new(),
                },
                changes: snapshot().await?.changes_since(&before, true)?,
                versions: Versions {
                    tool: program.version,
                    jdk: jdk.version,
                },
            });
        }
        let build = launch(&[
            &request.wrapper,
            &program.argv,
            &invocation.args,
            &request.args,
        ]);
        let finished = host.output(build, limit).await?;
        let logs = match &request.tool {
            Tool::Gradle { .. } => Some(gradle::registry(&host.folders.private)),
            _ => context.jvm_logs.map(Path::to_owned),
        };
        let reported = logs.map(|logs| jdk::reported(host, name, &jdk, &logs, &finished));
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
        let was_silent = finished.stdout.is_empty() && finished.stderr.is_empty();
        if let Some(entry) = cached.filter(|_| succeeded && was_silent) {
            // A cache that cannot be written only costs time.
            let _ = entry.store();
        }
        let output = finished.reply(limit)?;
        Ok(Built {
            output,
            changes: snapshot().await?.changes_since(&before, succeeded)?,
            versions: Versions {
                tool: program.version,
                jdk: reported.unwrap_or(jdk.version),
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
                let jdk = jdk::of_lane(host)?;
                if jdk.name != "javac" {
                    return Err(Fault::could_not_run(format!(
                        "the lane's JDK, {}, has no javac",
                        jdk.home
                    )));
                }
                let mut invocation = javac::prepare(context, javac, &env)?;
                // The step's own options for the JVM may not fit the archive, and it would say so.
                let is_plain =
                    env.is_empty() && request.args.iter().all(|arg| !arg.starts_with("-J"));
                if is_plain {
                    let option = tokio::task::spawn_blocking(move || class_archive::option(&jdk));
                    invocation.args.splice(..0, option.await.ok().flatten());
                }
                (invocation, None)
            }
            Tool::Maven => {
                let home = locate::known_home(host, "maven");
                let invocation = maven::prepare(context, &env, home.as_deref(), &request.args);
                (invocation, Some(locate::MVNW))
            }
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
            self.scripts.stand_in(host, name(&request.tool), &script);
            return Ok((own, invocation));
        }
        let tool = locate::installed(host, name(&request.tool))?;
        self.scripts.saw_run(host, &tool);
        Ok((tool.into(), invocation))
    }

    pub async fn shutdown(&self, host: &Host) {
        self.daemons
            .stop(host, &gradle::registry(&host.folders.private))
            .await;
    }
}

/// For `caches: [maven]` or `[gradle]`: the folder, and the variables that give any command which
/// starts that tool what a `build` step has. None for another name.
pub(super) fn shared_cache(
    name: &str,
    host: &Host,
    jdk: Option<&Path>,
) -> Result<Option<(PathBuf, Env)>, Fault> {
    let context = Context {
        dir: &host.folders.work,
        private: &host.folders.private,
        jdk,
        jvm_logs: None,
        user: &User::current(),
    };
    let invocation = match name {
        "maven" => maven::prepare(&context, &Env::new(), None, &[]),
        // Nobody would stop its daemon.
        "gradle" => gradle::prepare(&context, &Env::new(), false)?,
        _ => return Ok(None),
    };
    Ok(invocation.cache.map(|cache| (cache, invocation.env)))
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
            "{tool} needs a download that is not in {}; check its name, and run once with the network \
             to fill that cache. It said: {words}",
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
