use leaderboard::Leaderboard;

fn after_demotion(places: u8) -> [String; 3] {
    let mut board = Leaderboard::new(&["ash", "birch", "cedar"]);
    board.demote(places);
    [1, 2, 3].map(|place| board.i_th(place).to_owned())
}

#[test]
fn no_demotion_changes_nothing() {
    assert_eq!(after_demotion(0), ["ash", "birch", "cedar"]);
}

#[test]
fn the_leader_drops_one_place() {
    assert_eq!(after_demotion(1), ["birch", "ash", "cedar"]);
}

#[test]
fn the_leader_drops_no_further_than_last() {
    assert_eq!(after_demotion(5), ["birch", "cedar", "ash"]);
}
