# Reviews every push. The student can edit this file, so this is feedback: take the grades from
# `clgrade batch` on the roster.
name: clgrade

on:
  push:
    branches: ['**']
  workflow_dispatch:

permissions: {}

jobs:
  grade:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      count: ${{ steps.grade.outputs.count }}
    steps:
      - name: Check out the submission
        uses: actions/checkout@v7
        with:
          path: submission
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
          path: submission
          task: '@TASK@'
          language: '@LANGUAGE@'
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
      contents: write # For a comment on the commit.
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
