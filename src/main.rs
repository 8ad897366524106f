fn main() -> std::process::ExitCode {
    sasslens::cli::run()
}
