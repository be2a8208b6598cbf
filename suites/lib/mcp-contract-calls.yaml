# Which real tools mcp-contract may call, and the probes that call one.
groups:
  # A tool may write unless it says that it only reads, and does not also say that it destroys.
  # A suite may have waived the rules for a tool's shape.
  read-tools:
    args: { tools: }
    steps: []
    returns: >-
      ${{ args.tools.filter(tool, type(tool) == map && type(tool.?name.orValue(null)) == string)
          .map(tool, {'name': tool.name,
            'hints': type(tool.?annotations.orValue(null)) == map ? tool.annotations : {},
            'execution': type(tool.?execution.orValue(null)) == map ? tool.execution : {},
            'schema': type(tool.?inputSchema.orValue(null)) == map ? tool.inputSchema : {}})
          .map(tool, {'name': tool.name,
            'is_callable': vars.call_tools && (tool.name in vars.tools
              || (tool.hints.?readOnlyHint.orValue(false) == true && tool.hints.?destructiveHint.orValue(false) == false)),
            'is_destructive': tool.hints.?destructiveHint.orValue(false) == true,
            'is_strict': type(tool.schema.?required.orValue(null)) == list && size(tool.schema.required) > 0,
            'task': tool.execution.?taskSupport.orValue(''),
            'mirrored': steps.hello.revision < '2026-07-28' || type(tool.schema.?properties.orValue(null)) != map ? []
              : keys(tool.schema.properties)
                .filter(key, type(tool.schema.properties[key]) == map && tool.schema.properties[key].?type.orValue('') == 'string'
                             && type(tool.schema.properties[key][?'x-mcp-header'].orValue(null)) == string)
                .map(key, {'key': key, 'header': 'Mcp-Param-' + tool.schema.properties[key]['x-mcp-header']})}) }}

  # Gives the tools that each probe could use, those of them that it may call, and what it says if there are none.
  choose-tools:
    let:
      fitting:
        strict: "${{ steps.tools.filter(tool, tool.is_strict && tool.task != 'required') }}"
        task_only: "${{ steps.tools.filter(tool, steps.server.has_tasks && tool.task == 'required') }}"
        runs_as_task: >-
          ${{ steps.tools.filter(tool, steps.server.has_tasks && 'cancel' in steps.server.declares.tasks
              && tool.task in ['optional', 'required'] && !tool.is_strict) }}
        mirrored: "${{ steps.tools.filter(tool, size(tool.mirrored) > 0) }}"
      strict: "${{ fitting.strict.filter(tool, tool.is_callable) }}"
      how: >-
        ${{ vars.call_tools ? "a tool that may write is called only if it is named, as by --set tools='[NAME]': " : '`call_tools` is false: ' }}
    steps: []
    returns:
      fitting: "${{ fitting }}"
      callable:
        strict: "${{ strict }}"
        task_only: "${{ fitting.task_only.filter(tool, tool.is_callable) }}"
        runs_as_task: "${{ fitting.runs_as_task.filter(tool, tool.is_callable) }}"
        mirrored: "${{ fitting.mirrored.filter(tool, tool.is_callable) }}"
      # The named tools, a misspelt one too, and one that only reads.
      without_arguments: >-
        ${{ !vars.call_tools ? [] : (
            (vars.tool != '' ? [vars.tool] : strict.filter(tool, !(tool.name in vars.tools)).map(tool, [tool.name])[?0].orValue([]))
            + strict.filter(tool, tool.name in vars.tools && tool.name != vars.tool).map(tool, tool.name)
            + vars.tools.filter(name, !steps.tools.exists(tool, tool.name == name))) }}
      untried:
        strict: "${{ size(fitting.strict) == 0 ? '' : how + fitting.strict.map(tool, tool.name).join(', ') }}"
        task_only: "${{ size(fitting.task_only) == 0 ? '' : how + fitting.task_only.map(tool, tool.name).join(', ') }}"
        runs_as_task: "${{ size(fitting.runs_as_task) == 0 ? '' : how + fitting.runs_as_task.map(tool, tool.name).join(', ') }}"
        mirrored: "${{ size(fitting.mirrored) == 0 ? '' : how + fitting.mirrored.map(tool, tool.name).join(', ') }}"
        made_up: >-
          ${{ !steps.server.only_destroys ? '' : 'every tool is destructive, and a made-up name might run one; '
              + how + steps.tools.map(tool, tool.name).join(', ') }}

  # The list may have changed since `discovery`, or have two tools of one name.
  still-callable:
    args: { names: }
    steps:
      - { id: list, mcp: { service: server, list: tools } }
      - id: now
        use: read-tools
        with: { tools: "${{ steps.list.data.tools.filter(tool, tool.?name.orValue('') in args.names) }}" }
      - name: the tools to call that are not listed
        value: "${{ args.names.filter(name, !steps.now.exists(tool, tool.name == name)) }}"
        expect: { value: [] }
      - name: those that were marked read-only, and are now listed otherwise
        value: "${{ steps.now.filter(tool, !tool.is_callable && tool.name != vars.tool).map(tool, tool.name) }}"
        expect: { value: [] }

  call-without-arguments:
    - { use: still-callable, with: { names: "${{ steps.probes.without_arguments }}" } }
    - id: calls
      mcp: { service: server, allowErrors: true, calls: "${{ steps.probes.without_arguments.map(name, {'tool': name}) }}" }
    - name: the tools that did not refuse
      value: >-
        ${{ range(size(steps.calls.data)).filter(n, !steps.calls.data[n].isError
              && (steps.calls.data[n].error == null || !(has(steps.calls.data[n].error.code) || steps.calls.data[n].status == 400)))
            .map(n, {'tool': steps.probes.without_arguments[n], 'text': steps.calls.data[n].text, 'error': steps.calls.data[n].error}) }}
      expect: { value: [] }

  cancel-a-finished-task:
    - let: { tool: "${{ steps.probes.callable.runs_as_task[0].name }}" }
    - { use: still-callable, with: { names: ["${{ tool }}"] } }
    - id: made
      mcp: { service: server, method: tools/call, params: { name: "${{ tool }}", arguments: {}, task: {} } }
    - mcp: { service: server, method: tasks/result, params: { taskId: "${{ steps.made.data.task.taskId }}" } }
      timeout: 2m
      assert: result.error != null || result.isError || has(result.data.content)
    - { name: the status with which the task began, value: "${{ steps.made.data.task.status }}", expect: { value: working } }
    - mcp: { service: server, method: tasks/cancel, params: { taskId: "${{ steps.made.data.task.taskId }}" } }
      expect: { error: { code: -32602 } }

  parameter-headers:
    - let: { tool: "${{ steps.probes.callable.mirrored[0] }}" }
    - { use: still-callable, with: { names: ["${{ tool.name }}"] } }
    - each: ["", another-value]
      name: "with the header's value ${{ toJson(item) }}"
      mcp:
        service: server
        tool: "${{ tool.name }}"
        args: "${{ {tool.mirrored[0].key: 'proofmark'} }}"
        headers: "${{ {tool.mirrored[0].header: item} }}"
      expect: { error: { code: -32020 } }
