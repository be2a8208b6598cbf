description: Keeps two edits apart for a subject that compares file times in whole seconds.

groups:
  # By the clock that gives files their times.
  new-second:
    - touch: clock
    - { id: now, file: clock }
    - { name: wait for a new second, sleep: "${{ 1020 - steps.now.modified_ms % 1000 }}ms" }
