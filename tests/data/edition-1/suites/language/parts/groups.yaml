groups:
  store:
    args: { name: , text: by default }
    steps:
      - write: { path: "store/${{ args.name }}", text: "${{ args.text }}" }
      - { id: read, file: "store/${{ args.name }}", expect: { exists: true } }
