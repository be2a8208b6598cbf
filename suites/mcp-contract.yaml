name: mcp-contract
description: What every MCP server must do, whatever its tools are. Give it `command`, `url`, or both.

vars:
  command: []      # starts the server; `{port}` in it, in `url`, `env` or `oauth_client` stands for a free port
  url: ""          # its endpoint, if it is not on stdio
  transport: auto  # stdio, http or sse
  env: {}          # the command's environment
  revisions: []    # the revisions that it must accept
  call_tools: true # false leaves out every request that names a real tool
  tools: []        # tools that may be called, although they are not marked read-only
  tool: ""         # the tool to call without its required arguments; by default a read-only one
  sample: 25       # how many resources to read, and prompts to get
  oauth: false     # gets a token by OAuth, and checks that the server demands one
  oauth_client: {} # as a service's `oauth`; a secret comes from MCP_CLIENT_SECRET, and needs `issuer`
  baseline: ""     # a file from `proofmark surface`, which the server must not break
  subject: []      # the files under test
  waive: {}        # rule or scenario: reason
  fatal: []

needs:
  - { assert: "size(vars.command) > 0 || vars.url != ''", hint: "--set command='[PROGRAM, ARG]' or --set url=URL" }
  - { assert: "!vars.oauth || vars.url != ''", hint: "--set url=URL, since OAuth is for HTTP alone" }

secrets: ["MCP_TOKEN?", "MCP_CLIENT_SECRET?"]
subject: "${{ vars.subject.map(file, path(cwd, file)) }}"
waive: "${{ vars.waive }}"
fatal: "${{ vars.fatal }}"
independent: true
include: [lib/mcp-contract-steps.yaml, lib/mcp-contract-calls.yaml]

services:
  server:
    command: "${{ vars.command.map(word, string(word).replace('{port}', string(ports.server))) }}"
    cwd: "${{ cwd }}"
    env: "${{ parseJson(toJson(vars.env).replace('{port}', string(ports.server))) }}"
    mcp:
      transport: "${{ vars.transport }}"
      url: "${{ vars.url.replace('{port}', string(ports.server)) }}"
      bearer: "${{ vars.oauth ? '' : secrets.MCP_TOKEN }}"
      oauth: >-
        ${{ !vars.oauth ? false : merge({'clientSecret': secrets.MCP_CLIENT_SECRET},
            parseJson(toJson(vars.oauth_client).replace('{port}', string(ports.server)))) }}

scenarios:
  - name: discovery
    description: A session opens, and the server can list all that it declares.
    level: must
    spec: basic/lifecycle
    steps:
      - name: a first session, which without MCP_TOKEN or `--set oauth=true` has no token
        if: "vars.url != ''"
        id: older
        mcp: { service: server, connect: { offer: "2025-11-25" } }
        timeout: 5m # a person may have to log in
        # A server without a handshake refuses this one, and the checks of that era are left out.
        assert: "result.error == null || result.status != 401"
      - id: hello
        mcp: { service: server, connect: {} }
        timeout: 2m
        expect: { error: null }
      - { id: tools, use: read-tools, with: { tools: "${{ steps.hello.data.tools }}" } }
      - { id: server, use: describe }
      - { id: probes, use: choose-tools }
      - { id: listed, use: list-all }
      - name: each list that it declares can be had
        value: "${{ steps.listed.errors }}"
        expect: { value: [] }

  - name: schemas
    description: The tool list is the same when asked again. The rules check the schemas themselves.
    level: must
    spec: server/tools
    fix: keep a tool's definition steady, or announce that the list has changed
    when: "'tools' in steps.server.declares"
    steps:
      - mcp: { service: server, list: tools }
        assert: >-
          !result.data.tools.exists(tool, tool.inputSchema.type != 'object')
          && (steps.hello.data.tools.map(tool, toJson(tool)).sort() == result.data.tools.map(tool, toJson(tool)).sort()
              || !steps.hello.data.tools.exists(tool, !(tool in result.data.tools)))

  - name: baseline
    level: must
    fix: keep what old callers rely on, or write the baseline anew for a major release
    if: vars.baseline != ''
    steps: [{ mcp: { service: server, surface: true, baseline: "${{ path(cwd, vars.baseline) }}" } }]

  - name: unknown-method
    level: must
    spec: basic/index
    fix: answer a method that the server does not have with error -32601
    when: steps.hello.error == null
    steps:
      - id: unknown_method
        mcp: { service: server, method: "proofmark/no-such-method" }
        assert: "result.error != null && (has(result.error.code) ? result.error.code == -32601 : result.status == 400 && result.revision < '2026-07-28')"

  - name: unknown-method-code
    description: The Go SDK refuses it with HTTP 400, and no JSON-RPC error.
    level: tolerated
    spec: basic/index
    fix: answer it with error -32601, not with an HTTP error alone
    if: "vars.url != ''"
    steps: [{ name: the error, value: "${{ steps.unknown_method.error }}", assert: has(result.value.code) }]

  - name: unknown-tool
    level: must
    spec: server/tools
    fix: refuse a call of a tool that is not listed
    when: &made-up-names "'tools' in steps.server.declares && !steps.server.only_destroys"
    untried: &destructive "${{ steps.probes.untried.made_up }}"
    steps:
      - id: unknown_tool
        mcp: { service: server, tool: "no_such_tool_${{ nonce }}" }
        assert: "result.isError || (result.error != null && (has(result.error.code) || result.status == 400))"

  - name: unknown-tool-code
    description: The specification's example has -32602; the official SDKs give an error result. Both pass.
    level: should
    spec: server/tools
    fix: refuse it with error -32602
    when: *made-up-names
    steps:
      - { name: the error, value: "${{ steps.unknown_tool.error }}", assert: "result.value == null || result.value.code == -32602" }

  - name: bad-arguments
    description: A call without its required arguments is refused, by one read-only tool and by each that is named.
    level: must
    spec: server/tools
    fix: validate a call's arguments against the tool's inputSchema
    when: size(steps.probes.without_arguments) > 0
    untried: "${{ steps.probes.untried.strict }}"
    steps: [{ use: call-without-arguments }]

  - name: nameless-call
    description: Where no tool requires an argument, or none may be called, a call lacks even a name.
    level: must
    spec: server/tools
    fix: refuse a call that names no tool
    when: >-
      'tools' in steps.server.declares && !steps.server.only_destroys
      && (!vars.call_tools || size(steps.probes.fitting.strict) == 0)
    steps:
      - mcp: { service: server, method: tools/call, params: {} }
        assert: result.isError || (result.error != null && (has(result.error.code) || result.status == 400))

  - name: alive-after-errors
    description: An unknown notification gets no reply, and does no harm.
    level: must
    spec: basic/index
    fix: ignore a notification that the server does not know, and answer `ping`
    steps:
      - mcp: { service: server, notify: "notifications/proofmark/unknown" }
        assert: "result.error == null || (result.status >= 400 && result.status < 500)"
      - mcp: { service: server, method: "${{ steps.server.ping }}" }
        expect: { error: null }

  - name: request-ids
    level: must
    spec: basic/index
    fix: tell a request by whether it has an id, not by whether the id is true, and keep the id's type
    steps:
      - each: [0, "7", "proofmark-é", 2147483647]
        name: "the id ${{ toJson(item) }}"
        mcp: { service: server, method: "${{ steps.server.ping }}", requestId: "${{ item }}" }
        timeout: 10s
        expect: { error: null }

  - name: concurrent-requests
    level: must
    spec: basic/index
    fix: keep each request's id and stream with that request, not in a variable that all share
    steps:
      - { id: crowd, use: crowd }
      - id: replies
        mcp: { service: server, together: true, allowErrors: true, calls: "${{ steps.crowd }}" }
      - { use: own-replies, with: { calls: "${{ steps.crowd }}", replies: "${{ steps.replies.data }}" } }

  - name: reads-resources
    level: must
    spec: server/resources
    fix: answer resources/read
    when: vars.sample > 0 && size(steps.listed.resources) > 0
    steps:
      - id: read
        mcp:
          service: server
          allowErrors: true
          calls: >-
            ${{ range(size(steps.listed.resources))
                .filter(n, n * int(vars.sample) % size(steps.listed.resources) < int(vars.sample))
                .map(n, {'resource': steps.listed.resources[n].uri}) }}
        timeout: 5m
        assert: &answered result.data.all(one, one.error == null || one.error.?code.orValue(0) != -32601)

  - name: resources-exist
    level: should
    spec: server/resources
    fix: list only what can be read
    when: vars.sample > 0 && size(steps.listed.resources) > 0
    steps:
      - name: the errors of listed resources
        value: "${{ steps.read.data.map(one, one.error).filter(error, error != null) }}"
        expect: { value: [] }

  - name: resource-templates
    level: should
    spec: server/resources
    fix: answer resources/templates/list, if only with an empty list
    when: "'resources' in steps.server.declares"
    steps:
      - { name: the error of that list, value: "${{ steps.listed.template_errors[0] }}", expect: { value: null } }

  - name: gets-prompts
    description: A required argument is given a made-up value, which the server may refuse.
    level: must
    spec: server/prompts
    fix: answer prompts/get
    when: vars.sample > 0 && size(steps.listed.prompts) > 0
    steps:
      - id: prompts
        value: >-
          ${{ range(size(steps.listed.prompts))
              .filter(n, n * int(vars.sample) % size(steps.listed.prompts) < int(vars.sample))
              .map(n, steps.listed.prompts[n]) }}
      - id: got
        mcp:
          service: server
          allowErrors: true
          calls: >-
            ${{ steps.prompts.value.map(prompt, {'prompt': prompt.name, 'args': parseJson('{' +
                prompt.?arguments.orValue([]).filter(one, one.?required.orValue(false)).map(one, toJson(one.name) + ': "1"').join(',') + '}')}) }}
        timeout: 5m
        assert: *answered

  - name: prompts-exist
    level: should
    spec: server/prompts
    fix: mark an argument as required if the prompt fails without it
    when: vars.sample > 0 && size(steps.listed.prompts) > 0
    steps:
      - name: the errors of prompts that require no argument
        value: >-
          ${{ range(size(steps.prompts.value))
              .filter(n, !steps.prompts.value[n].?arguments.orValue([]).exists(one, one.?required.orValue(false)))
              .map(n, steps.got.data[n].error).filter(error, error != null) }}
        expect: { value: [] }

  - name: declared-logging
    description: A server that offers nothing has no work to log.
    level: must
    spec: server/utilities/logging
    fix: answer logging/setLevel, or do not declare `logging`
    when: "'logging' in steps.server.declares && !steps.server.stateless && size(steps.server.lists) > 0"
    steps:
      - { mcp: { service: server, method: logging/setLevel, params: { level: debug } }, expect: { error: null } }

  - name: declared-completions
    level: must
    spec: server/utilities/completion
    fix: answer completion/complete, or do not declare `completions`
    when: "'completions' in steps.server.declares"
    steps:
      - mcp: { service: server, method: completion/complete, params: "${{ steps.listed.completion }}" }
        assert: result.error == null || result.error.?code.orValue(0) != -32601

  - name: declared-subscriptions
    level: must
    spec: server/resources
    fix: answer resources/subscribe or subscriptions/listen, or declare neither `subscribe` nor `listChanged`
    when: >-
      steps.server.stateless
      ? steps.server.lists.exists(kind, steps.server.declares[kind].?listChanged.orValue(false))
      : steps.server.declares.?resources.?subscribe.orValue(false) && size(steps.listed.resources) > 0
    steps:
      - mcp:
          service: server
          allowErrors: true
          calls: >-
            ${{ steps.server.stateless
                ? [{'listen': {'toolsListChanged': true, 'promptsListChanged': true, 'resourcesListChanged': true}}]
                : ['subscribe', 'unsubscribe'].map(verb, {'method': 'resources/' + verb, 'params': {'uri': steps.listed.resources[0].uri}}) }}
        assert: *answered

  - name: undeclared-capabilities
    description: The only scenario that asks for what was not declared.
    level: must
    spec: basic/lifecycle
    fix: declare each capability that the server has
    when: "['tools', 'resources', 'prompts', 'completions'].exists(kind, !(kind in steps.server.declares))"
    steps:
      - name: each is refused, or is empty
        mcp:
          service: server
          allowErrors: true
          calls: >-
            ${{ ['tools', 'resources', 'prompts'].filter(kind, !(kind in steps.server.declares)).map(kind, {'list': kind})
                + ('completions' in steps.server.declares ? [] : [{'method': 'completion/complete', 'params': steps.listed.completion}]) }}
        assert: >-
          result.data.all(one, one.error != null || ['tools', 'resources', 'prompts'].all(kind, !(kind in one.data) || size(one.data[kind]) == 0))

  - name: unknown-task
    description: Error -32601 is left to `tasks-answer`.
    level: must
    spec: basic/utilities/tasks
    fix: refuse an unknown task or cursor with error -32602
    when: &has-tasks steps.server.has_tasks || steps.server.has_task_extension
    steps:
      - id: unknown_task
        mcp:
          service: server
          calls: >-
            ${{ steps.server.has_task_extension
                ? [{'method': 'tasks/get', 'params': {'taskId': 'no-such-task-' + nonce,
                    '_meta': {'io.modelcontextprotocol/clientCapabilities': {'extensions': {'io.modelcontextprotocol/tasks': {}}}}}}]
                : (['get', 'result'] + ('cancel' in steps.server.declares.tasks ? ['cancel'] : []))
                .map(verb, {'method': 'tasks/' + verb, 'params': {'taskId': 'no-such-task-' + nonce}})
                + ('list' in steps.server.declares.tasks ? [{'method': 'tasks/list', 'params': {'cursor': 'no-such-cursor-' + nonce}}] : []) }}
        assert: result.error != null && result.data.all(one, one.error.code in [-32602, -32601])

  - name: tasks-answer
    level: tolerated
    spec: basic/utilities/tasks
    fix: answer the methods for tasks, or do not declare `tasks`
    when: *has-tasks
    steps: [{ name: the errors for an unknown task, value: "${{ steps.unknown_task.data.map(one, one.error.code) }}", expect: { value: { $every: -32602 } } }]

  - name: task-only-tool
    level: must
    spec: basic/utilities/tasks
    fix: refuse a plain call of a tool that requires a task
    when: &task-only size(steps.probes.callable.task_only) > 0
    untried: "${{ steps.probes.untried.task_only }}"
    steps:
      - { use: still-callable, with: { names: ["${{ steps.probes.callable.task_only[0].name }}"] } }
      - id: plain_call
        mcp: { service: server, tool: "${{ steps.probes.callable.task_only[0].name }}", task: false }
        assert: "result.isError || (result.error != null && (has(result.error.code) || result.status == 400))"

  - name: task-only-tool-code
    description: The TypeScript SDK gives an error result.
    level: tolerated
    spec: basic/utilities/tasks
    fix: refuse it with error -32601
    when: *task-only
    steps: [{ name: the error for a plain call, value: "${{ steps.plain_call.error }}", expect: { value: { code: -32601 } } }]

  - name: finished-task
    description: Runs a tool as a task, but only one that is read-only or named, and requires no argument.
    level: must
    spec: basic/utilities/tasks
    fix: refuse to cancel a finished task, with error -32602
    when: size(steps.probes.callable.runs_as_task) > 0
    untried: "${{ steps.probes.untried.runs_as_task }}"
    steps: [{ use: cancel-a-finished-task }]

  - name: unknown-resource
    level: must
    spec: server/resources
    fix: refuse a resource that does not exist with error -32602
    when: steps.server.stateless && 'resources' in steps.server.declares
    steps:
      - { mcp: { service: server, resource: "proofmark://no-such-resource/${{ nonce }}" }, expect: { error: { code: -32602 } } }

  - name: version-of-each-request
    description: On stdio, the TypeScript SDK looks at the version of the first request alone.
    level: tolerated
    spec: basic/versioning
    fix: look at the version of every request, not only of the first
    when: steps.server.stateless
    steps:
      - mcp:
          service: server
          method: "${{ steps.server.ask }}"
          params: { _meta: { io.modelcontextprotocol/protocolVersion: "2099-01-01" } }
          headers: { MCP-Protocol-Version: "2099-01-01" }
        expect: { error: { code: -32022, data: { supported: { $contains: "${{ steps.hello.revision }}" } } } }

  - name: mismatched-headers
    level: must
    spec: basic/transports/streamable-http
    fix: hold each header against the body, and refuse a difference with 400 and error -32020
    if: "vars.url != ''"
    when: steps.server.stateless
    steps: [{ use: mismatched-headers }]

  - name: name-header
    level: must
    spec: basic/transports/streamable-http
    fix: decode Mcp-Name if it is base64, hold it against the body, and refuse a difference with error -32020
    if: "vars.url != ''"
    when: steps.server.stateless && steps.server.lists.exists(kind, kind != 'tools' || !steps.server.only_destroys)
    untried: "${{ steps.server.stateless ? steps.probes.untried.made_up : '' }}"
    steps: [{ use: name-header }]

  - name: parameter-headers
    level: must
    spec: basic/transports/streamable-http
    fix: hold each Mcp-Param header against its argument, and refuse a difference with error -32020
    if: "vars.url != ''"
    when: size(steps.probes.callable.mirrored) > 0
    untried: "${{ steps.probes.untried.mirrored }}"
    steps: [{ use: parameter-headers }]

  - name: incomplete-meta
    level: must
    spec: basic/index
    fix: take the version and capabilities from each request alone, and refuse one without them with error -32602
    when: steps.server.stateless
    steps: [{ use: incomplete-meta }]

  - name: no-token
    level: must
    spec: basic/authorization
    fix: answer each request that has no token with 401
    if: vars.oauth
    when: "!steps.server.only_destroys"
    untried: *destructive
    steps:
      - { id: bare, use: with-token, with: { header: "" } }
      - { name: the status without a token, value: "${{ steps.bare.status }}", expect: { value: 401 } }

  - name: wrong-token
    description: For a fixed token, only if the server demands one.
    level: must
    spec: basic/authorization
    fix: verify the token of each request, and answer a wrong one with 401
    if: "vars.url != ''"
    when: (vars.oauth || secrets.MCP_TOKEN != '') && !steps.server.only_destroys
    untried: "${{ vars.oauth || secrets.MCP_TOKEN != '' ? steps.probes.untried.made_up : '' }}"
    steps: [{ use: wrong-token }]

  - name: resource-metadata
    level: must
    spec: basic/authorization
    fix: serve protected resource metadata, and name its address in the WWW-Authenticate of a 401
    if: vars.oauth
    when: has(steps.hello.data.oauth) && steps.hello.revision >= '2025-06-18'
    steps:
      - name: where the metadata was found
        value: "${{ steps.hello.data.oauth.metadata }}"
        assert: "result.value == 'challenge' || (result.value == 'well-known' && steps.hello.revision > '2025-06-18')"

  - name: origin
    description: A web page must not be able to reach the server, by its own origin or by DNS rebinding.
    level: must
    spec: basic/transports
    fix: answer 403 if the Origin header is not one that you allow; most SDKs have a setting for it
    if: "vars.url != ''"
    steps: [{ use: foreign-origin }]

  - name: version-header
    level: must
    spec: basic/transports
    fix: answer 400 if the MCP-Protocol-Version header names no revision that the server has
    if: "vars.url != ''"
    when: steps.older.error == null && steps.older.data.transport == 'http' && steps.older.revision >= '2025-06-18'
    steps:
      - mcp: { service: server, connect: { offer: "2025-11-25" } }
      - each: ["2025-01-02", "not-a-version"]
        mcp: { service: server, method: ping, headers: { MCP-Protocol-Version: "${{ item }}" } }
        assert: result.error != null && result.status == 400

  - name: ended-session
    level: must
    spec: basic/transports
    fix: answer a request of a session that has ended with 404
    if: "vars.url != ''"
    when: &has-sessions steps.older.error == null && has(steps.older.data.sessionId)
    steps: [{ id: ended, use: end-a-session }]

  - name: ended-session-status
    description: The TypeScript SDK's examples give 400, on which no client opens a new session.
    level: tolerated
    spec: basic/transports
    fix: answer it with 404, not with 400
    if: "vars.url != ''"
    when: *has-sessions
    steps: [{ name: the status for an ended session, value: "${{ steps.ended.late.status }}", expect: { value: 404 } }]

  - name: concurrent-sessions
    description: Two clients use the same ids at once.
    level: must
    spec: basic/transports
    fix: give each session its own server and transport objects
    if: "vars.url != ''"
    steps: [{ use: two-sessions }]

  # On stdio a fresh process follows, and over HTTP nothing that needs the server.
  - &junk
    name: survives-junk
    level: robustness
    fix: answer a frame that is not JSON with error -32700, and read on
    if: "vars.url == ''"
    steps:
      - mcp: { service: server, raw: "{ this is not JSON", reply: false }
      - mcp: { service: server, method: "${{ steps.server.ping }}" }
        timeout: 10s
        expect: { error: null }
    teardown: [{ use: halt }]

  - name: invented-revision
    level: must
    spec: basic/lifecycle
    fix: answer a revision that the server does not know with its own newest, not with that one
    when: steps.hello.error == null
    steps:
      - use: restart
      - mcp: { service: server, connect: { invent: "2025-01-02" } }
        timeout: 2m
        assert: "result.error != null || result.revision != '2025-01-02'"

  - name: unknown-version
    level: must
    spec: basic/versioning
    fix: refuse a version that the server does not have with error -32022, and list those that it has
    when: steps.server.stateless
    steps:
      - use: restart
      - mcp: { service: server, connect: { invent: "2099-01-01" } }
        timeout: 2m
        expect:
          error: { code: -32022, data: { requested: "2099-01-01", supported: { $contains: "${{ steps.hello.revision }}" } } }
          status: "${{ vars.url == '' ? null : 400 }}"

  - name: batches
    description: Later revisions have none, and no SDK that has moved on takes one on stdio.
    level: must
    spec: basic/index
    fix: answer each request of a JSON-RPC batch, or move on to a later revision
    when: steps.hello.revision == '2025-03-26' || '2025-03-26' in vars.revisions
    steps:
      - use: restart
      - { mcp: { service: server, connect: { revision: "2025-03-26" } }, timeout: 2m }
      - mcp:
          service: server
          raw: [{ jsonrpc: "2.0", id: batched, method: ping }, { jsonrpc: "2.0", method: notifications/proofmark/unknown }]
        timeout: 10s
        expect: { error: null, data: {} }

  - name: same-lists
    level: must
    spec: server/tools
    fix: list the same things on every connection
    when: steps.server.stateless && size(steps.server.lists) > 0
    steps:
      - use: restart
      - { mcp: { service: server, connect: {} }, timeout: 2m }
      - { id: again, use: list-all }
      - { name: the lists of another connection, value: "${{ steps.again.names }}", expect: { value: "${{ steps.listed.names }}" } }

  - name: "negotiates-${{ item }}"
    description: Offered a revision, the server takes it or names another, and its lists have that revision's shapes.
    level: must
    spec: basic/lifecycle
    fix: answer `initialize` with the revision offered, or with another that the server has
    each: ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"]
    steps: [{ use: negotiate, with: { revision: "${{ item }}" } }]

  - { <<: *junk, if: "vars.url != ''", teardown: [] }

  - name: clean-exit
    description: A stdio server ends when its input closes, and any other when it is terminated.
    level: should
    spec: basic/transports
    fix: exit with status 0 when stdin ends, and end on SIGTERM
    if: "size(vars.command) > 0"
    when: steps.hello.error == null
    steps:
      - if: "vars.url == ''"
        stop: server
        expect: { how: closed, exit: 0 }
      - if: "vars.url != ''"
        stop: server
        assert: "result.how in ['terminated', 'crashed']"
