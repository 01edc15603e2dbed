# Reviews students' pull requests. GitHub runs this file, and checks out course.json, from the
# default branch, which students cannot change. A submission is only read, and runs in the sandbox.
name: clgrade

on:
  workflow_run:
    workflows: [clgrade request]
    types: [completed]
  # The sweep finds what sent no request, and fills the cache, which workflow_run may only read.
  schedule:
    - cron: '17,47 * * * *'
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
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: read
      issues: read
      statuses: read
      checks: read # With actions, for the time of a push.
      actions: read
    outputs:
      count: ${{ steps.grade.outputs.count }}
    steps:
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
          course: course/course.json
          pull-requests: ${{ inputs.pull-requests || 'pending' }}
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
      pull-requests: write
      statuses: write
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
