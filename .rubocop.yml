AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Exclude:
    - build/**/*

Layout/LineLength:
  Max: 120

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes

Metrics/MethodLength:
  Max: 15
  CountAsOne: [array, hash, heredoc]

# A test reads best as one story, and every assertion counts as a branch.
Metrics:
  Exclude:
    - test/**/*

Metrics/AbcSize:
  Max: 25

Style/Documentation:
  Include:
    - lib/**/*
