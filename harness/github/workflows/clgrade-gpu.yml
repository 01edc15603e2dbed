# Reviews the pull requests of @REPOSITORY@ on your own GPU. Keep this file in a private
# repository: a pull request can add a workflow of its own, which would run outside the sandbox on
# any runner that its repository can use.
name: clgrade on a GPU

on:
  schedule:
    - cron: '3-59/10 * * * *'
  workflow_dispatch:
    inputs:
      pull-requests:
        description: 'What to grade: pending, all (that are open), or numbers such as "12 15"'
        default: pending

permissions: {}

# Every run grades whatever is waiting, so GitHub may drop a queued run for a later one.
concurrency:
  group: clgrade-${{ inputs.pull-requests || 'pending' }}

jobs:
  grade:
    runs-on: [self-hosted, linux, gpu]
    permissions:
      contents: read
    outputs:
      count: ${{ steps.grade.outputs.count }}
    steps:
      - name: Refuse a public repository
        if: ${{ !github.event.repository.private }}
        run: |
          echo "::error::Anybody's pull request can use this runner. Move it to a private repository."
          exit 1
      - name: Check out the course
        uses: actions/checkout@v7
        with:
          path: course
          persist-credentials: false
      - name: Check out clgrade
        uses: actions/checkout@v7
        with:
          repository: '@HARNESS@'
          ref: '@HARNESS_REF@'
          path: clgrade
          persist-credentials: false
      - id: grade
        uses: ./clgrade/.github/actions/clgrade
        with:
          command: batch
          repository: '@REPOSITORY@'
          course: course/course.json
          pull-requests: ${{ inputs.pull-requests || 'pending' }}
          # Part of the device's name. With it, a broken driver is an error, not a grade on the CPU.
          device: NVIDIA
          # Only a private course repository needs this secret.
          token: ${{ secrets.CLGRADE_READ_TOKEN || github.token }}
      - if: ${{ !cancelled() && steps.grade.outputs.count > 0 }}
        uses: actions/upload-artifact@v7
        with:
          name: results
          path: ${{ steps.grade.outputs.result }}
          overwrite: true
          retention-days: 7

  publish:
    needs: grade
    if: ${{ !cancelled() && needs.grade.outputs.count > 0 }}
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - name: Check out clgrade
        uses: actions/checkout@v7
        with:
          repository: '@HARNESS@'
          ref: '@HARNESS_REF@'
          path: clgrade
          persist-credentials: false
      - name: Download this run's results
        uses: actions/download-artifact@v7
        with:
          name: results
          path: results
      - uses: ./clgrade/.github/actions/clgrade
        with:
          command: publish
          path: results
          repository: '@REPOSITORY@'
          token: ${{ secrets.CLGRADE_TOKEN }}
