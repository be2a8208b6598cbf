name: Proofmark
description: Runs acceptance suites and uploads their evidence, or audits the evidence of earlier jobs.

inputs:
  command:
    description: run, audit or matrix.
    default: run
  args:
    description: More arguments, one on each line. No shell reads them.
    default: ""
  path:
    description: The folder that `run` writes to, and that `audit` and `matrix` read.
    default: proofmark-runs
  artifact:
    description: A name, unique to the job, under which `run` uploads the folder, on failure too. Empty for no upload.
    default: ""
  store:
    description: >-
      true to keep the evidence in the repository. `run` pushes its folder, however the job ends, which takes
      `contents: write`. `audit` and `matrix` fetch and read what is stored.
    default: "false"
  remote:
    description: The git remote that holds the store.
    default: origin
  release:
    description: The URL below which the release's files lie. By default, this version's release in the action's repository.
    default: ""
  sha256:
    description: The digest of the release's SHA256SUMS. With it, the action uses that release or fails.
    default: ""

outputs:
  binary:
    description: The path of the binary, for later steps.
    value: ${{ steps.download.outputs.binary || steps.compile.outputs.binary }}

runs:
  using: composite
  steps:
    - id: download
      shell: bash
      run: bash "${GITHUB_ACTION_PATH//\\//}/scripts/ci/action-download"
      env:
        # In a composite action, this context is filled in for `env` but not for `run`.
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_SHA256: ${{ inputs.sha256 }}
    - if: ${{ !steps.download.outputs.binary }}
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.download.outputs.key }}
        path: ${{ steps.download.outputs.folder }}
    - if: ${{ !steps.download.outputs.binary }}
      id: compile
      shell: bash
      run: bash "${GITHUB_ACTION_PATH//\\//}/scripts/ci/action-compile"
      env:
        FOLDER: ${{ steps.download.outputs.folder }}
    # Now, before a suite can fail the job or touch the binary.
    - if: ${{ steps.compile.outputs.compiled }}
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.download.outputs.key }}
        path: ${{ steps.download.outputs.folder }}
    - id: main
      shell: bash
      run: bash "${GITHUB_ACTION_PATH//\\//}/scripts/ci/action"
      env:
        PROOFMARK: ${{ steps.download.outputs.binary || steps.compile.outputs.binary }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_STORE: ${{ inputs.store }}
        INPUT_REMOTE: ${{ inputs.remote }}
    # A cancelled job too: a check may have failed before, and a rerun must not hide that.
    - if: ${{ always() && steps.main.outcome != 'skipped' && inputs.command == 'run' && inputs.store == 'true' }}
      shell: bash
      run: '"$PROOFMARK" store push "--remote=$INPUT_REMOTE" -- "$INPUT_PATH"'
      env:
        PROOFMARK: ${{ steps.download.outputs.binary || steps.compile.outputs.binary }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_REMOTE: ${{ inputs.remote }}
    - if: ${{ always() && inputs.command == 'run' && inputs.artifact != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.path }}
        # A stored suite can hold hidden files, and an audit misses none.
        include-hidden-files: true
