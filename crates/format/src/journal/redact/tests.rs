use super::places::{Author, in_text, in_value};
use super::{Redactor, masked};
use serde_json::json;

/// What a subject prints. `§` is tried as a password with digits, and `¶` as a plain word too.
const HIDDEN: &[&str] = &[
    "app:¶@tcp(localhost:3306)/db",
    "DSN=app:¶@unix(/run/mysql.sock)/db",
    "open app:¶@/db failed",
    "app:¶@db.internal:5432/shop",
    "app:§@db.internal",
    "jdbc:oracle:thin:scott/§@db:1521:orcl",
    "sqlplus scott/§@orcl",
    "db:5432:shop:app:¶",
    "machine repo.example login ci password ¶",
    "machine repo.example\n  password ¶\n  login ci",
    "default login ci password ¶",
    r#"{"env":[{"name":"DB_PASSWORD","value":"¶"}]}"#,
    r#"{"value":"¶","name":"DB_PASSWORD"}"#,
    r#"{\"name\":\"API_TOKEN\",\"value\":\"§\"}"#,
    r#"{"Name": "/prod/db/password", "Type": "SecureString", "Value": "¶"}"#,
    r#"{"name": "Authorization", "value": "Basic §"}"#,
    r#"{"db_password": {"sensitive": true, "value": "¶"}}"#,
    "- name: API_TOKEN\n  value: ¶",
    "env:\n- value: §\n  name: API_TOKEN\n- name: PORT\n  value: 1",
    "ParameterKey=DbPassword,ParameterValue=§",
    "EnvVar{Name:API_TOKEN,Value:§,}",
    r#"<add key="ClearTextPassword" value="¶" />"#,
    r#"<input value="¶" type="password">"#,
    r#"<meta name="csrf-token" content="§">"#,
    r#"<entry key="db.password">§</entry>"#,
    r#"<property name="password"><value>¶</value></property>"#,
    "<name>db.password</name>\n<value>¶</value>",
    "<key>Password</key>\n<string>¶</string>",
    "<id>a</id><password>¶</password>",
    r#"<wsse:Password Type="text">¶</wsse:Password>"#,
    "<apiKey>\n  ¶\n</apiKey>",
    "<password><![CDATA[§]]></password>",
    "    [db_password] => §",
    "[password:protected] => §",
    "[\"password\"]=>\n  string(12) \"¶\"",
    "{:password=>\"¶\"}",
    "headers=[(b'x-api-key', b'§')]",
    "[('password', '§')]",
    "rawHeaders: [ 'Host', 'a', 'X-Api-Key', '§' ]",
    "{b'password': b'¶'}",
    "map[Authorization:[Basic §] Host:[a]]",
    "map[Cookie:[a=§] Host:[a]]",
    "map[X-Api-Key:[§]]",
    "[ 'Cookie', 'a=§' ]",
    r#"http.Header{"X-Api-Key":[]string{"§"}}"#,
    r#"Password: (string) (len=12) "¶","#,
    r#"Config { password: Some("¶") }"#,
    r#"token: Masked("§")"#,
    "Login(token=Optional[§])",
    "Map(password -> §)",
    r#"{password,<<"§">>}"#,
    r#"password: str = "¶""#,
    r#"env["API_KEY"] = "¶""#,
    r#"source.setPassword("§");"#,
    "| password | § |",
    "requirepass §",
    "aws configure set aws_secret_access_key §",
    "CREATE ROLE app PASSWORD '¶';",
    "CREATE USER app IDENTIFIED BY '¶';",
    "mysql -uroot -p¶ app",
    "+ /usr/bin/mysqldump -u root -p'¶' app",
    "docker login -u ci \\\n  -p ¶ registry.example",
    "Command '['docker', 'login', '-p', '¶']' failed",
    "sshpass -p ¶ ssh -p 2222 host",
    "redis-cli -h db -a ¶ ping",
    "sqlcmd -U sa -P \"¶\"",
    "jarsigner -storepass § app.jar",
    "skopeo copy --dest-creds ci:¶ a b",
    r#"{"password": "¶"}"#,
    r#"{"password": "correct ¶ battery staple"}"#,
    r#"{"password": "a\"b ¶"}"#,
    "client_secret: '¶'",
    "DB_PASSWORD=¶",
    "Cookie: theme=dark; s=a-§",
];

const READABLE: &[&str] = &[
    "password is required",
    "the default password must be changed",
    "default login and password differ here",
    "password argon2id, token x86_64-linux, secret src/a1/b2.rs",
    "usage: login <user> <password> [options]",
    "--- PASS: TestHTTP2Server (0.01s)",
    "error: unexpected token 'uint32_t'",
    "unknown field `password`, expected `address1`",
    "Property 'password' does not exist on type 'User2Factor'",
    "12 |     password: Option<String>,",
    r#"password = os.environ["DB_PASSWORD_2"]"#,
    r#"password = input("Type it twice")"#,
    "url = 'password=' + given + '&next=' + page",
    r#"print("Password: ", masked, "done")"#,
    r#"{"password":{"type":"string","description":"What the user chose"},"token":{"$ref":"a"}}"#,
    r#"{"required":["password","address1","token","username"]}"#,
    r#"{"name":"reset_password","inputSchema":{"properties":{"value":"anything1"}}}"#,
    r#"[{"name":"password","required":true},{"name":"city","value":"Paris75001"}]"#,
    r#"{"password": "must have 8 characters", "token": "comma"}"#,
    r#"{"password": ["is taken"]}"#,
    r#"wrong-password: "the server has no login""#,
    "- name: API_TOKEN\n  valueFrom: vault\n- name: IMAGE\n  value: node20-slim",
    "- name: IMAGE\n  value: node20-slim\n- name: API_TOKEN\n  valueFrom: vault",
    r#"<input type="password" name="password"><input type="submit" value="Log in now">"#,
    "<password>${env.PASSWORD}</password>",
    "Cookies(jar).set_cookie_header(request=request)",
    "mkdir -p build/out2024",
    "docker run --name mysql -p3306:3306 -p 8080:80 mysql",
    "docker login registry.example && docker run -p web8080 app",
    "mysql -u root -p shop2024",
    "cc -I/usr/include/mysql -pthread -o mysql -pedantic",
    "cargo test -p mongo -p other",
    "openssl req -key server1 -keyout out",
    "node:20-slim@sha256:1234 npm:left-pad2@1.3.0 actions/checkout@v4",
    "git@github.com:org/repo.git mailto:Ann1984@example.com",
    "Cookie: theme=dark; lang=en-US; tz=America/New_York",
];

#[test]
fn each_form_is_hidden() {
    let mut leaks = Vec::new();
    for form in HIDDEN {
        let values = ["Kb52wq83Jd17", "Winter2026x", "swordfish"];
        for value in &values[..2 + usize::from(form.contains('¶'))] {
            let text = form.replace(['§', '¶'], value);
            leaks.extend(masked(&text).contains(value).then_some(text.clone()));
        }
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn ordinary_output_has_none() {
    let found = READABLE
        .iter()
        .map(|text| (text, in_text(text, Author::Subject)));
    let found = Vec::from_iter(found.filter(|(_, found)| !found.is_empty()));
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn the_same_forms_are_hidden_in_a_value() {
    for mut value in [
        json!({ "password": "swordfish" }),
        json!({ "Key": "DB_PASSWORD", "Value": "swordfish" }),
        json!({ "token": { "value": "sword52fish83" } }),
        json!({ "X-Api-Key": ["sword52fish83"] }),
        json!([["x-api-key", "sword52fish83"]]),
        json!(["docker", "login", "-p", "swordfish"]),
        json!(["mysql", "-pswordfish"]),
    ] {
        let mut redactor = Redactor::default();
        redactor.learn_all(&in_value("", &value, Author::Subject));
        redactor.value(&mut value);
        assert!(!value.to_string().contains("fish"), "{value}");
    }
    let schema = json!({
        "properties": { "password": { "type": "string" } },
        "required": ["password", "address1"],
    });
    assert_eq!(in_value("", &schema, Author::Subject), []);
}

/// Pieces of the forms, cut anywhere and joined by chance.
#[test]
fn whatever_is_found_is_in_the_text() {
    let mut seed = 1_usize;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (seed >> 8) % limit
    };
    for _ in 0..5000 {
        let mut text = String::new();
        for _ in 0..4 {
            let form = HIDDEN[below(HIDDEN.len())];
            let cut = form.floor_char_boundary(below(form.len()));
            text += [&form[..cut], &form[cut..], form][below(3)];
        }
        for found in in_text(&text, Author::User) {
            assert!(text.contains(&found.value), "{found:?} in {text}");
        }
    }
}
