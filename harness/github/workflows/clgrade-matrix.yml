# Grades every pull request of @REPOSITORY@ on several runners at once, and leaves the gradebook
# and the report as the artifact "grades". Keep this file in a private repository: anybody can
# download a public repository's artifacts.
name: clgrade gradebook

on:
  workflow_dispatch:

permissions: {}

jobs:
  grade:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4] # From 1, with no gaps.
    steps:
      - name: Refuse a public repository
        if: ${{ !github.event.repository.private }}
        run: |
          echo "::error::Anybody could download the grades. Move this to a private repository."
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
          command: shard
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          repository: '@REPOSITORY@'
          course: course/course.json
          # Only a private course repository needs this secret.
          token: ${{ secrets.CLGRADE_READ_TOKEN || github.token }}
      - if: ${{ !cancelled() && steps.grade.outputs.result }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ steps.grade.outputs.result }}
          overwrite: true
          retention-days: 7

  # It runs after a failure too: it joins shards that hold a grader_error, and names a missing one.
  merge:
    needs: grade
    if: ${{ !cancelled() && github.event.repository.private }}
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
      - name: Download this run's shards
        uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - id: merge
        uses: ./clgrade/.github/actions/clgrade
        with:
          command: merge
          path: shards
      - if: ${{ !cancelled() && steps.merge.outputs.result }}
        uses: actions/upload-artifact@v7
        with:
          name: grades
          path: ${{ steps.merge.outputs.result }}
          overwrite: true
