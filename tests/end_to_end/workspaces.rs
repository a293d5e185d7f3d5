//! Workspaces as people really have them.
