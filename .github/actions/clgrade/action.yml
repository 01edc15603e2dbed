name: clgrade
description: Grade OpenCL and CUDA kernels and post the reviews. See docs/github.md.

inputs:
  command:
    description: >-
      check grades one checkout, and batch a course's pull requests; publish posts results.
      shard grades a share of all the pull requests, and merge joins shards into a gradebook.
    default: check
  path:
    description: >-
      For check, the checkout or file to grade. For publish, the results. For merge, the folder
      that holds the shards' folders.
    default: .
  task:
    description: For check, a task's name, or its folder relative to path.
    default: aplusb
  language:
    description: For check, en or ru.
    default: en
  fixes:
    description: For check, false leaves fixes out. For batch and shard, the course file decides.
    default: 'true'
  course:
    description: For batch and shard, the course file.
    default: course.json
  pull-requests:
    description: >-
      For batch, pending (open, and without a review of the latest commit), all (open), or numbers.
      For publish, the number that a result of check belongs to.
    default: pending
  repository:
    description: For batch, shard and publish, OWNER/NAME.
    default: ${{ github.repository }}
  shard:
    description: For shard, which share, as I/N.
    default: 1/1
  device:
    description: Part of the OpenCL device's name. By default a GPU, else the CPU.
    default: ''
  size:
    description: The size to time at. By default the task fits it to the device.
    default: ''
  token:
    description: Only publish needs write access.
    default: ${{ github.token }}

outputs:
  score:
    description: Empty unless there is exactly one result and it was graded.
    value: ${{ steps.run.outputs.score }}
  max-score:
    description: Empty unless there is exactly one result.
    value: ${{ steps.run.outputs.max-score }}
  verdict:
    description: Empty unless there is exactly one result.
    value: ${{ steps.run.outputs.verdict }}
  result:
    description: The path of the result file or, for many, of the folder of results.
    value: ${{ steps.run.outputs.result }}
  count:
    description: The number of results.
    value: ${{ steps.run.outputs.count }}

runs:
  using: composite
  steps:
    - id: prepare
      name: Name the build
      shell: bash
      run: '"$GITHUB_ACTION_PATH/prepare.sh"'
    - id: cache
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.prepare.outputs.key }}
        path: ${{ steps.prepare.outputs.prefix }}
    - name: Build clgrade
      if: ${{ steps.cache.outputs.cache-hit != 'true' }}
      shell: bash
      env:
        PREFIX: ${{ steps.prepare.outputs.prefix }}
      run: '"$GITHUB_ACTION_PATH/build.sh"'
    # Saved now, not at the end of the job, so that no submission has run yet.
    - if: ${{ steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.prepare.outputs.key }}
        path: ${{ steps.prepare.outputs.prefix }}
    - id: run
      name: Run clgrade
      shell: bash
      env:
        PREFIX: ${{ steps.prepare.outputs.prefix }}
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_LANGUAGE: ${{ inputs.language }}
        INPUT_FIXES: ${{ inputs.fixes }}
        INPUT_COURSE: ${{ inputs.course }}
        INPUT_PULL_REQUESTS: ${{ inputs.pull-requests }}
        INPUT_REPOSITORY: ${{ inputs.repository }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_DEVICE: ${{ inputs.device }}
        INPUT_SIZE: ${{ inputs.size }}
      run: '"$GITHUB_ACTION_PATH/run.sh"'
