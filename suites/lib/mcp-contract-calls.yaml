# Which real tools mcp-contract may call, and the probes that call one.
groups:
  # A tool may write unless it says that it only reads, and does not also say that it destroys.
  read-tools:
    args: { tools: }
    steps:
      # A suite may have waived the rules for a tool's shape.
      - id: facts
        value: >-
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

  choose-tools:
    - id: fitting
      name: the tools that each probe could use
      value:
        strict: "${{ steps.tools.facts.value.filter(tool, tool.is_strict && tool.task != 'required') }}"
        task_only: "${{ steps.tools.facts.value.filter(tool, steps.server.value.has_tasks && tool.task == 'required') }}"
        runs_as_task: >-
          ${{ steps.tools.facts.value.filter(tool, steps.server.value.has_tasks && 'cancel' in steps.server.value.declares.tasks
              && tool.task in ['optional', 'required'] && !tool.is_strict) }}
        mirrored: "${{ steps.tools.facts.value.filter(tool, size(tool.mirrored) > 0) }}"
    - id: callable
      name: those that it may call
      value:
        strict: "${{ steps.fitting.value.strict.filter(tool, tool.is_callable) }}"
        task_only: "${{ steps.fitting.value.task_only.filter(tool, tool.is_callable) }}"
        runs_as_task: "${{ steps.fitting.value.runs_as_task.filter(tool, tool.is_callable) }}"
        mirrored: "${{ steps.fitting.value.mirrored.filter(tool, tool.is_callable) }}"
    - id: without_arguments
      name: the named tools, a misspelt one too, and one that only reads
      value: >-
        ${{ !vars.call_tools ? [] : (
            (vars.tool != '' ? [vars.tool] : steps.callable.value.strict.filter(tool, !(tool.name in vars.tools)).map(tool, [tool.name])[?0].orValue([]))
            + steps.callable.value.strict.filter(tool, tool.name in vars.tools && tool.name != vars.tool).map(tool, tool.name)
            + vars.tools.filter(name, !steps.tools.facts.value.exists(tool, tool.name == name))) }}
    - id: how
      value: >-
        ${{ vars.call_tools ? "a tool that may write is called only if it is named, as by --set tools='[NAME]': " : '`call_tools` is false: ' }}
    - id: untried
      name: what a probe says if it may call none
      value:
        strict: "${{ size(steps.fitting.value.strict) == 0 ? '' : steps.how.value + steps.fitting.value.strict.map(tool, tool.name).join(', ') }}"
        task_only: "${{ size(steps.fitting.value.task_only) == 0 ? '' : steps.how.value + steps.fitting.value.task_only.map(tool, tool.name).join(', ') }}"
        runs_as_task: "${{ size(steps.fitting.value.runs_as_task) == 0 ? '' : steps.how.value + steps.fitting.value.runs_as_task.map(tool, tool.name).join(', ') }}"
        mirrored: "${{ size(steps.fitting.value.mirrored) == 0 ? '' : steps.how.value + steps.fitting.value.mirrored.map(tool, tool.name).join(', ') }}"
        made_up: >-
          ${{ !steps.server.value.only_destroys ? '' : 'every tool is destructive, and a made-up name might run one; '
              + steps.how.value + steps.tools.facts.value.map(tool, tool.name).join(', ') }}

  # The list may have changed since `discovery`, or have two tools of one name.
  still-callable:
    args: { names: }
    steps:
      - { id: list, mcp: { service: server, list: tools } }
      - id: now
        use: read-tools
        with: { tools: "${{ steps.list.data.tools.filter(tool, tool.?name.orValue('') in args.names) }}" }
      - name: the tools to call that are not listed
        value: "${{ args.names.filter(name, !steps.now.facts.value.exists(tool, tool.name == name)) }}"
        expect: { value: [] }
      - name: those that were marked read-only, and are now listed otherwise
        value: "${{ steps.now.facts.value.filter(tool, !tool.is_callable && tool.name != vars.tool).map(tool, tool.name) }}"
        expect: { value: [] }

  call-without-arguments:
    - { use: still-callable, with: { names: "${{ steps.probes.without_arguments.value }}" } }
    - id: calls
      mcp: { service: server, allowErrors: true, calls: "${{ steps.probes.without_arguments.value.map(name, {'tool': name}) }}" }
    - name: the tools that did not refuse
      value: >-
        ${{ range(size(steps.calls.data)).filter(n, !steps.calls.data[n].isError
              && (steps.calls.data[n].error == null || !(has(steps.calls.data[n].error.code) || steps.calls.data[n].status == 400)))
            .map(n, {'tool': steps.probes.without_arguments.value[n], 'text': steps.calls.data[n].text, 'error': steps.calls.data[n].error}) }}
      expect: { value: [] }

  cancel-a-finished-task:
    - { id: tool, value: "${{ steps.probes.callable.value.runs_as_task[0].name }}" }
    - { use: still-callable, with: { names: ["${{ steps.tool.value }}"] } }
    - id: made
      mcp: { service: server, method: tools/call, params: { name: "${{ steps.tool.value }}", arguments: {}, task: {} } }
    - mcp: { service: server, method: tasks/result, params: { taskId: "${{ steps.made.data.task.taskId }}" } }
      timeout: 2m
      assert: result.error != null || result.isError || has(result.data.content)
    - { name: the status with which the task began, value: "${{ steps.made.data.task.status }}", expect: { value: working } }
    - mcp: { service: server, method: tasks/cancel, params: { taskId: "${{ steps.made.data.task.taskId }}" } }
      expect: { error: { code: -32602 } }

  parameter-headers:
    - { id: tool, value: "${{ steps.probes.callable.value.mirrored[0] }}" }
    - { use: still-callable, with: { names: ["${{ steps.tool.value.name }}"] } }
    - each: ["", another-value]
      name: "with the header's value ${{ toJson(item) }}"
      mcp:
        service: server
        tool: "${{ steps.tool.value.name }}"
        args: "${{ {steps.tool.value.mirrored[0].key: 'proofmark'} }}"
        headers: "${{ {steps.tool.value.mirrored[0].header: item} }}"
      expect: { error: { code: -32020 } }
