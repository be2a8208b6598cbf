//! What a project keeps in its `.env` files is hidden, but for its ordinary settings.

use super::{assert_hidden, assert_verifiable, journal};
use crate::common::Sandbox;

const ORDINARY: [&str; 7] = [
    "3000",
    "production",
    "http://localhost:3000/api",
    "us-east-1",
    "your-key-here",
    "change-me-2",
    "postgres",
];

/// Its values are printed bare, so that nothing but the files can tell what they are.
#[test]
fn those_of_the_project_and_of_a_copied_one_are_hidden() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    sandbox.write(
        ".env",
        "PORT=3000\nNODE_ENV=production\nAPI=http://localhost:3000/api\nREGION=us-east-1\n\
         OTHER_KEY=your-key-here\nDB_PASSWORD=postgres\nAPP_SECRET=\"proofmark test\"\n\
         export API_KEY='MadeUpA1' # ours\n# OLD_TOKEN=MadeUpB1\nSTRIPE=MadeUpC123456789\n",
    );
    sandbox.write(".env.example", "JWT_SECRET=change-me-2\n");
    sandbox.write("apps/web/.env.local", "DB=mysql://me:MadeUpD1@db/app\n");
    sandbox.write(
        "gates/.env.ci",
        "HOOK=https://chat.test/hooks/MadeUpE123456789\n",
    );
    other.write("deep/down/.env.production", "SMTP_PASS=MadeUpF1\n");
    let secret = "MadeUpA1 MadeUpB1 MadeUpC123456789 MadeUpD1 MadeUpE123456789 MadeUpF1";
    sandbox.write("said", format!("{} {secret}", ORDINARY.join(" ")));
    sandbox.write(
        "gates/s.yaml",
        r#"vars: { project: x }
scenarios:
  - name: s
    steps:
      - mirror: { from: "${{ path(cwd, vars.project) }}", to: copy }
      - run: [cat, "${{ cwd }}/said", "${{ cwd }}/.env"]
        assert: result.stdout.contains('3000 production')
"#,
    );
    let project = format!("project={}", other.dir().display());
    let ran = sandbox.run(&["run", "gates/s.yaml", "--keep", "--set", &project]);
    assert_hidden(&sandbox, &ran, &["MadeUp", "DB_PASSWORD=postgres"]);
    assert!(
        journal(&ran).contains(&ORDINARY.join(" ")),
        "{}",
        journal(&ran)
    );
    assert!(journal(&ran).contains(&*sandbox.dir().to_string_lossy()));
    assert_verifiable(&ran.exits(0));
}

#[test]
fn a_watcher_that_inlines_them_leaves_none_in_the_evidence() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", ".env\nout.js\n");
    sandbox.write(".env", "API_KEY=MadeUp0123456789\n");
    sandbox.write("a.js", "x");
    sandbox.write(
        "watch.sh",
        "while :; do { cut -d= -f2 .env; cat a.js; } >o.tmp && mv o.tmp out.js; sleep 0.05; done",
    );
    let vars = [
        "command=sh watch.sh",
        "file=a.js",
        "text=v {value}",
        "broken=x",
        "output=out.js",
        "settle=50ms",
    ];
    let mut words = vec!["run", "watch-contract", "--only", "edit-goes-live"];
    words.extend(vars.iter().flat_map(|var| ["--set", var]));
    let ran = sandbox.run(&words).exits(0);
    assert_hidden(&sandbox, &ran, &["MadeUp"]);
    assert!(journal(&ran).contains("__REDACTED_API_KEY__"));
    assert_eq!(ran.evaluation()["metrics"]["unverifiable"], 0);
}
