description: Generated inputs and budgets for any MCP suite, which includes this as proofmark-built-in/lib/tool-checks.yaml.

groups:
  # Every case really reaches the tool.
  generated-inputs:
    args: { service:, tool:, with: {}, cases: 40, seed: 1 }
    steps:
      - fuzz:
          service: "${{ args.service }}"
          tool: "${{ args.tool }}"
          with: "${{ args['with'] }}"
          cases: "${{ args.cases }}"
          seed: "${{ args.seed }}"

  # From the start of the process to its list of tools.
  start-budget:
    args: { service:, ms: }
    steps:
      - stop: "${{ args.service }}"
      - { id: started, start: "${{ args.service }}" }
      - { id: opened, mcp: { service: "${{ args.service }}", connect: {} } }
      - name: "${{ args.service }} starts within ${{ args.ms }} ms"
        value: "${{ steps.started.elapsed_ms + steps.opened.elapsed_ms }}"
        assert: result.value <= args.ms

  # `ms` has a budget for each percentile, as in {p50: 20, p95: 100}.
  call-budget:
    args: { service:, tool:, ms:, args: {}, calls: 50, at_once: 1 }
    steps:
      - name: a first call, which is not timed
        mcp: &call { service: "${{ args.service }}", tool: "${{ args.tool }}", args: "${{ args.args }}" }
      - parallel:
          - id: callers
            each: "${{ range(args.at_once) }}"
            steps:
              - { id: calls, each: "${{ range((args.calls + args.at_once - 1) / args.at_once) }}", mcp: *call }
      - id: times
        value: "${{ steps.callers.map(caller, caller.calls.map(call, call.elapsed_ms)).flatten() }}"
        assert: size(args.ms) > 0
      - each: "${{ keys(args.ms) }}"
        name: "${{ item }} of ${{ args.tool }} is within ${{ args.ms[item] }} ms"
        value: "${{ percentile(steps.times.value, double(item.substring(1))) }}"
        assert: result.value <= args.ms[item]
