# It has no service block, because `beacon install` sets up the daemon and a second one would clash.
class Beacon < Formula
  desc "Tells you which coding agent needs you, and takes you to its pane"
  homepage "@HOME@"
  url "@URL@/beacon-@VERSION@-source.tar.gz"
  version "@VERSION@"
  sha256 "@SHA256@"
  license "MIT"

  depends_on "rust" => :build

  def install
    system "cargo", "install", *std_cargo_args
    man1.mkpath
    system bin/"beacon", "manual", man1
    (bash_completion/"beacon").write completion("bash")
    (fish_completion/"beacon.fish").write completion("fish")
    (zsh_completion/"_beacon").write "#{completion("zsh")}_clap_dynamic_completer_beacon \"$@\"\n"
  end

  # Homebrew's own helper sets another variable than the one that Beacon reads.
  def completion(shell)
    Utils.safe_popen_read({ "BEACON_COMPLETE" => shell }, bin/"beacon").gsub(bin.to_s, opt_bin.to_s)
  end

  def caveats
    <<~TEXT
      Now, and after each upgrade, run: beacon install --apply --tmux
      Before you remove it, run: beacon uninstall --apply
    TEXT
  end

  test do
    assert_match "Would write", shell_output("#{bin}/beacon install --no-service --agent claude")
  end
end
