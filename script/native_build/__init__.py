"""The C half of setup.py: finds what the build needs, then compiles and links."""
