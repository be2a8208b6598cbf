description: Undeclared credentials stand in vars, options and variables.
vars:
  api_key: dummy-default-0f3a
  header: "Authorization: BEARER 12|dummy-bearer-b649"
  database: "postgres://app:dummy/pass-17d5@127.0.0.1/db"
  password: ""
scenarios:
  - name: s
    steps:
      - { run: [echo, "${{ vars.header }}", "${{ vars.database }}", "--token=dummy-option-6e2c", --password, "${{ vars.password }}"], assert: size(result.stdout) > 100 }
      - { run: { command: [printenv, API_SECRET], env: { API_SECRET: "${{ vars.api_key }}" } }, expect: { stdout: "dummy-default-0f3a\n" } }
      - write: { path: .env, text: "DB_PASS=dummy-dotenv-8a41\n" }
      - { file: .env, expect: { size: 26 } }
