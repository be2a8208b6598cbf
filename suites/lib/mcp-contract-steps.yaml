# The longer probes of mcp-contract. Each reads `steps.hello` and `steps.server`, from `discovery`.
groups:
  describe:
    steps: []
    returns:
      declares: "${{ steps.hello.data.capabilities }}"
      lists: "${{ ['tools', 'resources', 'prompts'].filter(kind, kind in steps.hello.data.capabilities) }}"
      stateless: "${{ steps.hello.revision >= '2026-07-28' }}"
      streamable: "${{ steps.hello.data.transport == 'http' }}"
      has_tasks: "${{ steps.hello.revision == '2025-11-25' && steps.hello.data.capabilities.?tasks.?requests.?tools.?call.hasValue() }}"
      has_task_extension: "${{ steps.hello.revision >= '2026-07-28' && 'io.modelcontextprotocol/tasks' in steps.hello.data.capabilities.?extensions.orValue({}) }}"
      # A server that overlooks a call's name runs one of its tools. Here that could only destroy something.
      only_destroys: "${{ size(steps.tools) > 0 && !steps.tools.exists(tool, tool.is_callable || !tool.is_destructive) }}"
      # Two requests that every server answers, and that reach no tool.
      ping: "${{ steps.hello.revision >= '2026-07-28' ? 'server/discover' : 'ping' }}"
      ask: "${{ 'tools' in steps.hello.data.capabilities ? 'tools/list' : steps.hello.revision >= '2026-07-28' ? 'server/discover' : 'ping' }}"

  # Only a stdio server is started anew: any other takes a new session as it is.
  halt:
    - if: "vars.url == ''"
      stop: { service: server, if_running: true }
      name: any end will do, since `clean-exit` judges that
      assert: "result.how == 'absent' || result.exit != null"

  restart:
    - use: halt
    - { if: "vars.url == ''", start: server }

  list-all:
    steps:
      - id: lists
        mcp: { service: server, allowErrors: true, calls: "${{ steps.server.lists.map(kind, {'list': kind}) }}" }
      - id: templates
        mcp: { service: server, allowErrors: true, calls: "${{ 'resources' in steps.server.declares ? [{'list': 'resourceTemplates'}] : [] }}" }
      - let:
          # Those that fit into one message.
          resources: >-
            ${{ steps.lists.data.map(one, one.?data.?resources.orValue([])).flatten()
                .filter(one, has(one.uri) && one.?size.orValue(0) < 10000000) }}
          prompts: "${{ steps.lists.data.map(one, one.?data.?prompts.orValue([])).flatten().filter(one, has(one.name)) }}"
    returns:
      errors: "${{ steps.lists.data.map(one, one.error).filter(error, error != null) }}"
      template_errors: "${{ steps.templates.data.map(one, one.error) }}"
      resources: "${{ resources }}"
      prompts: "${{ prompts }}"
      names:
        tools: "${{ steps.lists.data.map(one, one.?data.?tools.orValue([])).flatten().map(one, one.?name.orValue('')).sort() }}"
        resources: "${{ resources.map(one, one.uri).sort() }}"
        prompts: "${{ prompts.map(one, one.name).sort() }}"
      # Something to complete.
      completion: >-
        ${{ (prompts.filter(one, size(one.?arguments.orValue([])) > 0)
              .map(one, {'ref': {'type': 'ref/prompt', 'name': one.name}, 'argument': {'name': one.arguments[0].?name.orValue(''), 'value': ''}})
            + [{'ref': {'type': 'ref/prompt', 'name': 'no_such_prompt'}, 'argument': {'name': 'none', 'value': ''}}])[0] }}

  # Requests whose replies can be told apart: by their kind, or by the name that a refusal repeats.
  crowd:
    args: { who: a }
    steps: []
    returns: >-
      ${{ range(16).map(n, merge({'requestId': 'at-once-' + string(n)},
          [{'method': steps.server.ping}, {'method': 'proofmark/no-such-method'}, {'method': steps.server.ask},
           'tools' in steps.server.declares && !steps.server.only_destroys
           ? {'tool': 'no_such_tool_' + args.who + string(n) + '_'} : {'method': 'proofmark/none'}]
          [(n + (args.who == 'a' ? 0 : 1)) % 4])) }}

  own-replies:
    args: { calls: , replies: }
    steps:
      - name: the requests that got the reply to another
        value: >-
          ${{ range(size(args.calls)).filter(n, has(args.calls[n].tool)
              ? !toJson(args.replies[n]).contains(args.calls[n].tool) && toJson(args.replies[n]).contains('no_such_tool_')
              : args.replies[n].isError || (args.calls[n].method.startsWith('proofmark/')
                  ? toJson(args.replies[n]).contains('no_such_tool_') || size(keys(args.replies[n].?data.orValue({}))) > 1
                  : args.replies[n].error != null && args.replies[n].status != 429))
              .map(n, {'sent': args.calls[n], 'got': args.replies[n].?data.orValue(args.replies[n].error)}) }}
        expect: { value: [] }

  two-sessions:
    - { id: a, use: crowd }
    - { id: b, use: crowd, with: { who: b } }
    - mcp: { service: server, connect: {} }
    - mcp: { service: server, session: other, connect: {} }
    - parallel:
        - id: to_a
          mcp: { service: server, together: true, allowErrors: true, calls: "${{ steps.a }}" }
        - id: to_b
          mcp: { service: server, session: other, together: true, allowErrors: true, calls: "${{ steps.b }}" }
    - { use: own-replies, with: { calls: "${{ steps.a }}", replies: "${{ steps.to_a.data }}" } }
    - { use: own-replies, with: { calls: "${{ steps.b }}", replies: "${{ steps.to_b.data }}" } }

  mismatched-headers:
    - each: ["", prompts/list]
      name: "with Mcp-Method: ${{ item }}"
      mcp: { service: server, method: "${{ steps.server.ask }}", headers: { Mcp-Method: "${{ item }}" } }
      expect: { status: 400, error: { code: -32020 } }
    # A server of both eras may refuse these as it does an older client, with another code.
    - each: ["", "2025-11-25"]
      name: "with MCP-Protocol-Version: ${{ item }}"
      mcp: { service: server, method: "${{ steps.server.ask }}", headers: { MCP-Protocol-Version: "${{ item }}" } }
      assert: result.error != null && result.status == 400

  name-header:
    # Something that does not exist, with a name that needs base64.
    - let:
        named: >-
          ${{ {'tools': {'tool': 'no_such_tööl'}, 'prompts': {'prompt': 'no_such_prömpt'},
               'resources': {'resource': 'proofmark://no-such-resöurce'}}
              [steps.server.lists.filter(kind, kind != 'tools' || !steps.server.only_destroys)[0]] }}
    - mcp: { service: server, calls: "${{ [named] }}" }
      assert: result.isError || result.error == null || result.error.code != -32020
    - each: ["", another_name, "=?base64?!!!?="]
      name: "with Mcp-Name: ${{ item }}"
      mcp: { service: server, calls: "${{ [merge(named, {'headers': {'Mcp-Name': item}})] }}" }
      expect: { error: { code: -32020 } }

  incomplete-meta:
    - name: without capabilities
      mcp:
        service: server
        raw:
          jsonrpc: "2.0"
          id: no-capabilities
          method: "${{ steps.server.ask }}"
          params: { _meta: { io.modelcontextprotocol/protocolVersion: "${{ steps.hello.revision }}" } }
      expect: { error: { code: -32602 }, status: "${{ vars.url == '' ? null : 400 }}" }
    - name: without a version, which a stdio server of both eras may serve as an older client's
      mcp:
        service: server
        raw:
          jsonrpc: "2.0"
          id: no-version
          method: "${{ steps.server.ask }}"
          params: { _meta: { io.modelcontextprotocol/clientCapabilities: {} } }
      assert: "vars.url == '' ? result.error != null || !has(result.data.resultType) : result.error != null && result.status == 400"

  # A server may let anyone list its tools, so this is a call, of a tool that does not exist.
  with-token:
    args: { header: }
    steps:
      - id: call
        mcp:
          service: server
          allowErrors: true
          calls: >-
            ${{ [merge({'headers': {'Authorization': args.header}},
                'tools' in steps.server.declares ? {'tool': 'no_such_tool'} : {'method': steps.server.ping})] }}
    returns: { status: "${{ steps.call.data[0].status }}" }

  wrong-token:
    - { id: none, use: with-token, with: { header: "" } }
    - { id: wrong, use: with-token, with: { header: "Bearer not-a-token-of-yours" } }
    - name: the status with a wrong token
      value: "${{ steps.wrong.status }}"
      assert: "result.value == 401 || (!vars.oauth && (result.value == 403 || !(steps.none.status in [401, 403])))"

  # Some servers drop the connection after such a refusal, so none is used again.
  foreign-origin:
    - let:
        needs_403: "${{ steps.hello.revision >= '2025-11-25' && steps.server.streamable }}"
    - name: a request with a foreign Origin
      mcp: { service: server, method: "${{ steps.server.ping }}", headers: &foreign { Origin: "http://proofmark.invalid", Connection: close } }
      assert: &refused "result.error != null && (needs_403 ? result.status == 403 : result.status >= 400 && result.status < 500)"
    - name: a new session with a foreign Origin
      mcp: { service: server, session: foreign, connect: { offer: "${{ steps.hello.revision }}", headers: *foreign } }
      assert: *refused
    - name: a foreign Host that agrees with its Origin, as after DNS rebinding
      if: "vars.url.matches(r'^https?://(localhost|127[0-9.]+|\\[::1\\])[:/]')"
      mcp: { service: server, method: "${{ steps.server.ping }}", headers: { <<: *foreign, Host: proofmark.invalid } }
      assert: result.error != null && result.status >= 400 && result.status < 500

  end-a-session:
    - { id: first, mcp: { service: server, connect: { offer: "2025-11-25" } } }
    - { id: deleted, mcp: { service: server, close: true } }
    - mcp: { service: server, connect: { offer: "2025-11-25" } }
    - id: late
      name: a request of that session, or of one that never was if the server lets no client end one
      mcp:
        service: server
        method: ping
        headers:
          Mcp-Session-Id: "${{ steps.deleted.status in [200, 202, 204] ? steps.first.data.sessionId : '00000000-0000-4000-8000-000000000000' }}"
      assert: result.error != null && result.status >= 400 && result.status < 500

  negotiate:
    args: { revision: }
    steps:
      - { value: "${{ steps.hello.revision }}", name: only a server that opened a session is asked again }
      - use: restart
      - id: opened
        mcp: { service: server, connect: { offer: "${{ args.revision }}" } }
        timeout: 2m
        assert:
          # Only a server that has left the handshake behind may refuse one.
          - "result.error == null || (steps.hello.revision >= '2026-07-28' && args.revision < '2026-07-28')"
          - "result.revision == args.revision || !(args.revision in vars.revisions || args.revision == steps.hello.revision)"
      - mcp:
          service: server
          allowErrors: true
          calls: >-
            ${{ steps.opened.error != null || steps.opened.revision == steps.hello.revision ? []
                : ['resources', 'prompts'].filter(kind, kind in steps.opened.data.capabilities).map(kind, {'list': kind}) }}
