description: Installs the jars under test, or builds the reference pair in their place.

files: [../../fixtures/reference]

groups:
  # Leaves agent.jar and mcp.jar in `into`. An empty `agent` or `mcp` stands for the reference.
  install-subject:
    args: { agent: "", mcp: "", into: }
    steps:
      - name: "install the jar of --set ${{ item }}=${{ args[item] }}"
        each: "${{ ['agent', 'mcp'].filter(part, args[part] != '') }}"
        copy: { from: "${{ path(cwd, args[item]) }}", to: "${{ args.into }}/${{ item }}.jar" }
      - if: args.agent == '' || args.mcp == ''
        steps:
          - copy: { from: "${{ suite.dir }}/../fixtures/reference", to: reference/src }
          - name: compile the reference pair
            build: { tool: javac, dir: reference, sources: [src], output: classes, cache: true }
          - name: pack the reference pair
            run: [java, -XX:TieredStopAtLevel=1, -cp, reference/classes, reference.Pack, reference/src, reference/classes, reference]
          - each: "${{ ['agent', 'mcp'].filter(part, args[part] == '') }}"
            copy: { from: "reference/${{ item }}.jar", to: "${{ args.into }}/${{ item }}.jar" }
