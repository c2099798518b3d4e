package runner

// WorkspaceDir is the directory under Options.Scratch in which scripts run.
const WorkspaceDir = workspaceDir
