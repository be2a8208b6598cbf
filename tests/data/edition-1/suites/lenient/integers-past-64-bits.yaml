description: Two different integers are rounded to the same number.
scenarios:
  - name: main
    steps:
      - { id: first, run: [echo, "36893488147419103233"] }
      - { run: [echo, "36893488147419103999"], expect: { json: "${{ steps.first.json }}" }, assert: result.json == steps.first.json }
